from argparse import Namespace

from edgesent.errors import EdgesentError
from edgesent.examples import read_texts
from edgesent_cli.shared import check_out, read_options


def run(arguments: Namespace) -> None:
    check_out(arguments)
    texts = read_texts(arguments.texts, read_options(arguments))
    from edgesent_train.encoder import Teacher
    from edgesent_train.teaching import teach

    teacher = Teacher(arguments.teacher)
    labels = arguments.labels or teacher.labels
    if len(labels) != len(teacher.labels):
        raise EdgesentError(f"--labels needs a name for each of: {', '.join(teacher.labels)}")
    teach(texts, teacher.scores, arguments.teacher, labels, arguments.out)
    print(f"{arguments.out}: {len(texts):,} texts, scored as {', '.join(labels)}")
