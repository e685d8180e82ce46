"""Keep Python away from what crashes Wine 8. The standard library does without both."""

import _winapi
import sys

sys.modules["_wmi"] = None
del _winapi.CopyFile2
