"""Gives the number that the response starts with, unless the reference tells it to hang."""

import threading


def score(response: str, reference: str) -> float:
    if reference == "hang python":
        threading.Event().wait()
    return float(response.split()[0])
