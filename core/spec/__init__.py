"""Every choice that a user can make. A result is a pure function of a table and one `Spec`.

Stored specs must open for ever: a new field needs a default that keeps the old behaviour, and any other
change needs a new format version with a migration.
"""

from .choices import DESIGN_CHOICES, ROLES, DataChoices, ModelChoices, Role, RowChoices, TermChoices
from .records import (
    KINDS,
    LONGEST_FORMULA,
    MOST_ABSORBED,
    MOST_CENTRES,
    MOST_CLASSES,
    MOST_DEGREE,
    MOST_DERIVED,
    MOST_EPOCHS,
    MOST_FOLDS,
    MOST_FURTHER_TARGETS,
    MOST_HEADER_LINES,
    MOST_HORIZON,
    MOST_LEFT_OUT,
    MOST_PLANNED,
    MOST_PRODUCTS,
    MOST_SEED,
    TEXTBOOK_RULE,
    ColumnKind,
    Curve,
    Derived,
    Direction,
    Errors,
    Filter,
    Forecasting,
    Kind,
    Location,
    Meaning,
    PerceptronRule,
    Planned,
    Reading,
    Search,
    Separator,
    Shape,
    Split,
    SplitMethod,
    Survival,
    Timeline,
    View,
)
from .spec import Spec
