"""Where the built-in rules and schemas are: in the package once installed, beside it in a checkout."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_HOME = PACKAGE if os.path.isdir(os.path.join(PACKAGE, "rules")) else os.path.dirname(PACKAGE)

RULES = os.path.join(_HOME, "rules")
SCHEMAS = os.path.join(_HOME, "schemas")
