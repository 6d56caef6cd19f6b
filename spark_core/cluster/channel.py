"""Messages between the driver and a worker, over a pair of pipes."""

import pickle
from contextlib import suppress
from typing import Any

from spark_core._kernels.definitions import add_definitions, definitions_since
from spark_core._kernels.objects import Encoder
from spark_core.columnar.collecting import collector_paused


class Channel:
    """Each message brings along the definitions of any classes that the other side has not had yet."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = open(incoming, "rb"), open(outgoing, "wb")  # noqa: SIM115
        self._definitions_sent = 0
        self.received_bytes = 0

    def send(self, *message: Any) -> None:
        """Raises before it writes anything if the message cannot be pickled."""
        body = Encoder().dumps(message)
        definitions = definitions_since(self._definitions_sent)
        self._definitions_sent += len(definitions)
        for part in (pickle.dumps(definitions), body):
            self._outgoing.write(len(part).to_bytes(8))
            self._outgoing.write(part)
        self._outgoing.flush()

    def receive(self) -> Any:
        """Raises EOFError if the other side is gone."""
        add_definitions(pickle.loads(self._read(int.from_bytes(self._read(8)))))
        body = self._read(int.from_bytes(self._read(8)))
        self.received_bytes = len(body)
        with collector_paused():
            return pickle.loads(body)

    def _read(self, size: int) -> bytes:
        data = self._incoming.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def close(self) -> None:
        self._incoming.close()
        with suppress(BrokenPipeError):
            self._outgoing.close()
