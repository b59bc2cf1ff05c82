"""The events in which the Responses API streams one output item."""

from tests.support.providers.wire import fragments, pieces, sse


def event(name, **data):
    return sse({"type": f"response.{name}", **data}, f"response.{name}")


def item_events(item):
    at = {"item_id": item["id"]}
    if item["type"] in ("reasoning", "message"):
        field, part_event, text_event, extra = (
            ("summary", "reasoning_summary_part", "reasoning_summary_text", {})
            if item["type"] == "reasoning"
            else ("content", "content_part", "output_text", {"logprobs": []})
        )
        part = item[field][0]
        at[f"{field}_index"] = 0
        begun = {k: v for k, v in item.items() if k != "encrypted_content"} | {field: []}
        yield "output_item.added", {"item": begun}
        yield f"{part_event}.added", at | {"part": part | {"text": ""}}
        for piece in pieces(part["text"]):
            yield f"{text_event}.delta", at | {"delta": piece} | extra
        yield f"{text_event}.done", at | {"text": part["text"]} | extra
        yield f"{part_event}.done", at | {"part": part}
    else:
        field = "input" if "input" in item else "arguments"
        yield "output_item.added", {"item": item | {field: ""}}
        for fragment in fragments(item[field]):
            yield f"{item['type']}_{field}.delta", at | {"delta": fragment}
        yield f"{item['type']}_{field}.done", at | {field: item[field]}
    yield "output_item.done", {"item": item}
