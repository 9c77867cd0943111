from argparse import Namespace

from edgesent.errors import DataError
from edgesent.examples import read_texts
from edgesent_cli.shared import check_out, read_options
from edgesent_train.vectors import commonest_words, reduce_dimensions, write_vectors


def run(arguments: Namespace) -> None:
    check_out(arguments)
    wanted = commonest_words(read_texts(arguments.texts, read_options(arguments)))
    from edgesent_train.encoder import Embedder

    words, views = Embedder(arguments.teacher).views(wanted)
    if len(words) < 2:
        raise DataError(f"{arguments.teacher} knows too few of the words in {arguments.texts}")
    write_vectors(arguments.out, words, reduce_dimensions(views))
    print(f"{arguments.out}: vectors for {len(words):,} of the {len(wanted):,} commonest words")
