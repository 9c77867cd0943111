CREATE TABLE comments (
    -- Unix time * 2^24 + a serial number. Rows therefore lie in order of time, and a period is
    -- one range of the table.
    id INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    day TEXT NOT NULL,
    source TEXT NOT NULL,
    place TEXT NOT NULL,
    language TEXT NOT NULL,
    model_label TEXT NOT NULL, -- a sentiment, 'uncertain' or 'waiting'
    correction TEXT,
    label TEXT AS (coalesce(correction, model_label)),
    is_done INTEGER NOT NULL,
    praise TEXT NOT NULL, -- themes, as '|Price|pizza|'
    complaints TEXT NOT NULL,
    parts TEXT NOT NULL, -- JSON: [[start, end, label], ...], in code points
    text TEXT NOT NULL,
    folded TEXT -- the text without capitals and accents, where LIKE could not match it otherwise
);
CREATE INDEX waiting ON comments (id) WHERE model_label = 'waiting';
CREATE INDEX corrected ON comments (id) WHERE correction IS NOT NULL;

-- A summary table, so that no chart has to read the comments.
CREATE TABLE counts (
    day TEXT,
    place TEXT,
    language TEXT,
    label TEXT,
    is_done INTEGER,
    count INTEGER NOT NULL,
    PRIMARY KEY (day, place, language, label, is_done)
) WITHOUT ROWID;

CREATE VIEW count_changes AS SELECT * FROM counts;
CREATE TRIGGER change_count INSTEAD OF INSERT ON count_changes BEGIN
    INSERT INTO counts VALUES (new.day, new.place, new.language, new.label, new.is_done, new.count)
    ON CONFLICT DO UPDATE SET count = count + new.count;
    DELETE FROM counts WHERE (day, place, language, label, is_done, count)
        = (new.day, new.place, new.language, new.label, new.is_done, 0);
END;
CREATE TRIGGER count_insert AFTER INSERT ON comments BEGIN
    INSERT INTO count_changes VALUES (new.day, new.place, new.language, new.label, new.is_done, 1);
END;
CREATE TRIGGER count_update AFTER UPDATE ON comments BEGIN
    INSERT INTO count_changes VALUES (new.day, new.place, new.language, new.label, new.is_done, 1);
    INSERT INTO count_changes VALUES (old.day, old.place, old.language, old.label, old.is_done, -1);
END;
CREATE TRIGGER count_delete AFTER DELETE ON comments BEGIN
    INSERT INTO count_changes VALUES (old.day, old.place, old.language, old.label, old.is_done, -1);
END;

-- Uploaded comments that the owner has deleted must not come back with next week's file.
CREATE TABLE tombstones (fingerprint INTEGER PRIMARY KEY, day TEXT NOT NULL);
CREATE TRIGGER stay_deleted BEFORE INSERT ON comments
WHEN new.fingerprint IN (SELECT fingerprint FROM tombstones) BEGIN
    SELECT raise(IGNORE);
END;

-- The places that have a form of their own.
CREATE TABLE places (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE settings (
    keep_days INTEGER NOT NULL,
    identity BLOB NOT NULL, -- of our session at the broker
    secret BLOB NOT NULL, -- signs the cookies
    needs_vacuum INTEGER NOT NULL,
    uploads INTEGER NOT NULL
);
INSERT INTO settings VALUES (365, randomblob(16), randomblob(32), 0, 0);
