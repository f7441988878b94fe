from . import plot as plot
from .collect.session import collect_annotations as collect_annotations
from .coref.preparing import prepare as prepare
from .coref.pronouns.table import pronouns as pronouns
from .coref.resolving import resolve as resolve
from .coref.scoring import score as score
from .coref.training import train as train
from .document import Document as Document
from .errors import InputError as InputError
from .errors import InputWarning as InputWarning
from .gaze.drift import assign_lines as assign_lines
from .gaze.events import detect_events as detect_events
from .io.recordings import read as read
from .io.texts import read_documents as read_documents
from .recording import Recording as Recording
from .study.conversion import convert as convert
from .study.inspection import inspect as inspect

__version__: str
