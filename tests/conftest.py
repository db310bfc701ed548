"""Let Ctrl-C through to the tests that press it, and collect garbage less often."""

import gc
import signal

# A shell starts background jobs with Ctrl-C ignored, and they pass that on to their children.
signal.signal(signal.SIGINT, signal.default_int_handler)

# With so many libraries loaded, the default spends about a tenth of the time looking for cycles.
gc.set_threshold(20_000)
