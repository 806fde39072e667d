"""The container's health check: exits with an error unless the server on this machine answers."""

import os
import sys
from http.client import HTTPConnection

base = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "").strip("/")
connection = HTTPConnection("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8501, timeout=5)
connection.request("GET", f"/{base}/_stcore/health" if base else "/_stcore/health")
sys.exit(connection.getresponse().status != 200)
