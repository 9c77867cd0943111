from argparse import Namespace

from edgesent_flash.fleet.hub import run_hub


def run(arguments: Namespace) -> None:
    run_hub(arguments.folder, arguments.state_dir)
