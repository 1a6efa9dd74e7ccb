"""The person says "always" or "never", and not that it should last. That makes a suggestion."""

from axctl.lessons.kinds.lasting import Lasting

KIND = Lasting("absolutes", is_outright=False)
