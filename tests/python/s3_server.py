"""moto's S3 server, with a record of the ranges that it is asked for."""

import logging
import threading
from contextlib import contextmanager

import s3fs
from moto.server import create_backend_app
from werkzeug.serving import make_server


class Server:
    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._application, self._ranges = create_backend_app("s3"), []
        self._server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        # With explicit credentials and a region, boto looks for none anywhere else.
        self.options = {
            "key": "dummy",
            "secret": "dummy",
            "endpoint_url": f"http://127.0.0.1:{self._server.server_port}",
            "client_kwargs": {"region_name": "eu-west-1"},
        }
        self.system = s3fs.S3FileSystem(skip_instance_cache=True, **self.options)
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request, respond):
        if wanted := request.get("HTTP_RANGE"):
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            self._ranges.append(range(first, last + 1))
        return self._application(request, respond)

    @contextmanager
    def ranges(self):
        self._ranges = []
        yield self._ranges
        self._ranges = []
