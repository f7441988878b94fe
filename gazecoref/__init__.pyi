from . import plot as plot
from .collect.settings import SimulationSettings as SimulationSettings
from .coref.models import load_model as load_model
from .coref.preparing import prepare as prepare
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
from .study.collecting import collect_annotations as collect_annotations
from .study.collecting import stimuli as stimuli
from .study.conversion import convert as convert
from .study.demo import demo as demo
from .study.inspection import inspect as inspect
from .study.result import StudyResult as StudyResult
from .study.running import check as check
from .study.running import profile as profile
from .study.running import run as run
from .study.study_file import init as init

__version__: str
