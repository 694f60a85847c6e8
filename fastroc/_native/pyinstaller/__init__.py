"""The folder in which PyInstaller finds fastroc's hook."""

import os


def hook_folders() -> list[str]:
    return [os.path.dirname(__file__)]
