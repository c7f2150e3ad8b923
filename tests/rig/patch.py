"""JSON merge patch (RFC 7386), for facts that no file can stage."""
import json
from typing import Any


def merge(target: Any, patch: Any) -> Any:
    """Beyond the RFC, a table laid on an array patches the elements that its keys number, or adds one at the end."""
    if not isinstance(patch, dict):
        return patch
    if isinstance(target, list):
        elements = {str(index): element for index, element in enumerate(target)}
        return [element for _, element in sorted(merge(elements, patch).items(), key=lambda item: int(item[0]))]
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def apply(patch: dict[str, Any] | str, document: str) -> Any:
    return merge(json.loads(document), json.loads(patch) if isinstance(patch, str) else patch)
