"""All that is specific to Claude Code."""

TYPE_CHECKING = False  # `typing` is too slow to import here
if TYPE_CHECKING:  # mypy holds each part to its protocol
    from hygiene.agents.claude import definitions, loading, payloads, reader, registration, rehearsal, storage
    from hygiene.agents.interface import Payloads
    from hygiene.agents.interface.loads import Loading
    from hygiene.agents.interface.registration import Registration
    from hygiene.agents.interface.rehearsal import Definitions, Rehearsal
    from hygiene.agents.interface.transcripts import Reader, Storage

    _payloads: Payloads = payloads
    _loading: Loading = loading
    _reader: type[Reader] = reader.Reader
    _storage: Storage = storage
    _definitions: Definitions = definitions
    _rehearsal: Rehearsal = rehearsal
    _registration: Registration = registration
