"""What a harness's instruction files say at a start. A lesson that they state takes no room in the start block."""

from axctl.harnesses import harness, instruction_files


def loaded_text(name: str, root: str) -> str:
    largest = harness(name).instruction_files.largest_bytes
    return "\n".join(instruction_files.text_of(path)[:largest] for path in instruction_files.loaded(name, root))
