from medpodium.io.errors import FileError as FileError
from medpodium.io.errors import InputError as InputError
from medpodium.score.folders import score_folders as score_folders
from medpodium.score.pairs import score_arrays as score_arrays
from medpodium.score.pairs import score_files as score_files

__version__: str
