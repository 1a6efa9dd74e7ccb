"""Comparing a folder with how it was."""


def snapshot(folder):
    """Every file with its bytes, and every folder and link, apart from git's own."""
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {str(path): path.read_bytes() if path.is_file() else path.is_symlink() for path in paths}
