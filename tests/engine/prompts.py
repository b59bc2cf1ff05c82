"""Prompts that the scorer was not trained on; a test holds them to that."""

import json

_RECORDS = json.dumps([{"id": n, "lock": "held", "shard": n * 7} for n in range(90)], indent=2)
_LOG = "\n".join(f"12:{n:02}:07 WARN raft: replica {n % 5} lags by {n * 13} ms" for n in range(60))
_CODE = "\n".join(f"def step_{n}(state):\n    return state.lock.acquire({n})\n" for n in range(40))

SIMPLE = (
    "Say hello",
    "What is the capital of Portugal?",
    "Please verify 2+2=4",
    "rename the variable cnt to count",
    "thanks a bunch, have a nice day",
)
EASY = (
    *SIMPLE,
    "Write a function that parses a CSV file",
    "CRITICAL security issue: there is a typo in the word 'pasword' on the login page",
    "Add a unit test for the date helper",
    "¿Cómo listo los archivos ocultos en la terminal?",
    "写一个把摄氏度转换成华氏度的函数",
    f"Convert this to YAML:\n{_RECORDS}",
    f"{_RECORDS}\nHow many items are in this list?",
    f"{_LOG}\nWhat time is on the last line?",
    f"Rename state to context in this file.\n```python\n{_CODE}```",
)
COMPLEX = "Design a multi-region database with automatic failover"
HARD = (
    COMPLEX,
    "Implement a Raft log with snapshots",
    "Prove that this lock-free queue is linearizable",
    "Write an optimising compiler for a subset of ML",
    "Migrate our live billing system to event sourcing without downtime",
    "Entwirf eine verteilte Datenbank mit automatischem Failover",
    "Докажи, что этот алгоритм консенсуса безопасен",
    "设计一个跨机房的分布式事务系统",
    f"{_LOG}\nFind the root cause of the split brain and redesign the failover protocol.",
    f"Prove that this can never deadlock, or find the interleaving.\n```python\n{_CODE}```",
)
ROUTINE = "Write a function that parses a CSV file"
