"""Checks JSON against TypedDicts, such as those that the vendors' SDKs publish."""

import types
import typing
from collections import abc
from functools import cache

import typing_extensions as te

SCALARS = {str: (str,), bool: (bool,), int: (int,), float: (int, float), type(None): (type(None),)}


class ShapeError(Exception):
    def __init__(self, path, problem):
        super().__init__(f"{'.'.join(map(str, path))}: {problem}")
        self.path = path


def conform(value, shape, *, closed=True, optional=frozenset()):
    """`closed` refuses unknown fields. `optional` names fields that only the types insist on."""
    _Walk(closed, optional).check(value, shape, ())


@cache
def _fields(shape):
    hints = te.get_type_hints(shape, include_extras=True)
    required = {name for name, hint in hints.items() if te.get_origin(hint) is te.Required}
    return te.get_type_hints(shape), required


def _tags(shape, name):
    hint = _fields(shape)[0].get(name)
    return te.get_args(hint) if te.get_origin(hint) in (typing.Literal, te.Literal) else None


def _tagged_otherwise(value, shape):
    if not (te.is_typeddict(shape) and isinstance(value, dict)):
        return False
    return any(
        name in value and (tags := _tags(shape, name)) and value[name] not in tags
        for name in ("type", "role")
    )


class _Walk:
    def __init__(self, closed, optional):
        self.closed = closed
        self.optional = optional

    def check(self, value, shape, path):
        origin, arguments = te.get_origin(shape), te.get_args(shape)
        if shape in (object, typing.Any):
            return
        if origin in (typing.Union, types.UnionType):
            self._one_of(value, arguments, path)
        elif origin in (typing.Literal, te.Literal):
            if value not in arguments:
                raise ShapeError(path, f"Input should be one of {arguments}")
        elif te.is_typeddict(shape):
            self._object(value, shape, path)
        elif origin in (dict, abc.Mapping):
            self._expect(value, (dict,), path)
            for name, item in value.items():
                self.check(item, arguments[1], (*path, name))
        elif origin is not None:
            self._expect(value, (list,), path)
            for index, item in enumerate(value):
                self.check(item, arguments[0], (*path, index))
        elif isinstance(shape, te.TypeAliasType):
            self.check(value, shape.__value__, path)
        else:  # any other class is a convenience of the SDK, which no JSON value can be
            self._expect(value, SCALARS.get(shape, ()), path)

    def _expect(self, value, classes, path):
        if type(value) not in classes:
            wanted = classes[0].__name__ if classes else "value"
            raise ShapeError(path, f"Input should be a valid {wanted}")

    def _one_of(self, value, shapes, path):
        errors = [ShapeError(path, "Input tag does not match any of the expected tags")]
        for shape in shapes:
            if _tagged_otherwise(value, shape):
                continue
            try:
                return self.check(value, shape, path)
            except ShapeError as error:
                errors.append(error)
        raise max(errors, key=lambda error: len(error.path))

    def _object(self, value, shape, path):
        self._expect(value, (dict,), path)
        hints, required = _fields(shape)
        for name in sorted(required - value.keys() - self.optional):
            raise ShapeError((*path, name), "Field required")
        for name, item in value.items():
            if name in hints:
                self.check(item, hints[name], (*path, name))
            elif self.closed:
                raise ShapeError((*path, name), "Extra inputs are not permitted")
