from .corpus.conversation import Conversation as Conversation
from .corpus.conversation import Corpus as Corpus
from .corpus.framing import Framing as Framing
from .errors import JttError as JttError
