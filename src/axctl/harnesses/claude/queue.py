"""Prompts typed while Claude Code works. Some releases write them nowhere but in the log of their queue."""

from msgspec import Struct

from axctl.base.records import content_id
from axctl.base.redaction import storable
from axctl.harnesses.reading import speech
from axctl.harnesses.reading.recorder import Recorder

_MOST_KEPT = 50
# A slash command in the queue is run later, and a background task reports there in JSON.
_NOT_PROMPTS = ("/", '{"task_id"')


class QueuedPrompt(Struct):
    key: str
    # Empty when no person wrote it.
    words: str


class PromptQueue(Struct):
    waiting: list[QueuedPrompt] = []
    # Handed to the model in mid-turn. Each becomes a turn when the conversation goes on, unless a record repeats it.
    removed: list[QueuedPrompt] = []
    # The words of those that became turns, which a later record may still repeat.
    recorded: list[str] = []
    is_dequeuing: bool = False

    def note(self, operation: str | None, content: str, time: object) -> None:
        if operation == "enqueue":
            kind, words = speech.spoken(content)
            is_command = content.startswith(_NOT_PROMPTS) and "/" not in content.partition(" ")[0][1:]
            words = storable(words) if kind == "human" and content.strip() and not is_command else ""
            self.waiting = [*self.waiting[1 - _MOST_KEPT :], QueuedPrompt(content_id(time, words), words)]
        elif operation == "dequeue":
            self.waiting, self.is_dequeuing = self.waiting[1:], True
        elif operation == "remove":
            # Most releases do not say which entry they took. They take all that wait, one record each.
            named = storable(speech.spoken(content).text)
            taken = [prompt for prompt in self.waiting if not content or prompt.words == named]
            self.removed += [prompt for prompt in taken if prompt.words]
            self.waiting = [prompt for prompt in self.waiting if prompt not in taken]
        elif operation == "popAll":  # Back into the editor.
            self.waiting = []

    def is_recorded(self, text: str, *, is_from_queue: bool) -> bool:
        """Note a prompt that has a record of its own, and tell whether the queue has already made it a turn."""
        is_from_queue, self.is_dequeuing = is_from_queue or self.is_dequeuing, False
        if not (self.waiting or self.removed or self.recorded):
            return False
        words = storable(speech.spoken(text.removeprefix("<bash-input>").removesuffix("</bash-input>")).text)
        for prompts in (self.removed, self.waiting):
            # Several prompts can be sent as one, a line each.
            if repeated := [one for one in prompts if one.words and f"\n{one.words}\n" in f"\n{words}\n"]:
                prompts[:] = [one for one in prompts if one not in repeated]
                return False
        if is_from_queue and words in self.recorded:
            self.recorded.remove(words)
            return True
        return False

    def flush(self, recorder: Recorder) -> None:
        for prompt in self.removed:
            recorder.turn(prompt.key, recorder.prompt_kind, prompt.words)
        self.recorded, self.removed = [prompt.words for prompt in self.removed], []
