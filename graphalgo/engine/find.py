"""`find().nodes(filter)` and `find().edges(filter)`."""

from dataclasses import replace
from numbers import Integral

from graphalgo.engine.arguments import arguments, check_methods, evaluate, kind_of, row_count
from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.streams import ROW, Stream
from graphalgo.engine.values import Element
from graphalgo.errors import QueryError
from graphalgo.language import syntax
from graphalgo.parameters import as_list
from graphalgo.store.catalog import Catalog


def find(context: Context, compiler: Compiler, chain: syntax.Chain) -> Stream:
    check_methods(chain, ["nodes", "edges", "limit"])
    method, *limits = chain.methods
    if method.key == "limit" or [limit.key for limit in limits] not in ([], ["limit"]):
        raise QueryError("find() takes .nodes() or .edges(), then perhaps .limit()", chain.at)
    element = Element(kind_of(method), ROW, Catalog(context.store))
    conditions = [_condition(context, given) for given in arguments(method, 0, 1) if given != syntax.MapOf(())]
    stream = Stream(
        lambda stack: f"{element.kind}s",
        replace(element, schemas=_possible_schemas(conditions[0]) if conditions else None),
        default_alias=method.key,
        conditions=tuple(replace(compiler, this=element).condition(condition) for condition in conditions),
        order=(f"{ROW}._uuid",),
    )
    return stream.limited(row_count(context, arguments(limits[0], 1)[0], -1)) if limits else stream


def _condition(context: Context, given: syntax.Expression) -> syntax.Expression:
    if isinstance(given, syntax.Filter):
        return given.condition
    uuids = evaluate(context, given) if isinstance(given, syntax.Literal | syntax.ListOf | syntax.Parameter) else None
    uuids = as_list(uuids)
    if not all(isinstance(uuid, Integral) for uuid in uuids):
        raise QueryError("expected a filter, such as {_id == 'a'}, a _uuid, or a list of them", given.at)
    return syntax.Operation("in", (syntax.Name("_uuid"), syntax.Literal(uuids)), at=given.at)


def _possible_schemas(condition: syntax.Expression) -> frozenset[str] | None:
    """The schemas that the condition confines an element to, if it does. `{*}` leaves out the others' properties."""
    match condition:
        case syntax.Schema(str(name)) | syntax.Member(syntax.Schema(str(name))):
            return frozenset([name])
        case syntax.Operation("||", operands):
            each = [_possible_schemas(operand) for operand in operands]
            return None if None in each else frozenset().union(*filter(None, each))
        case syntax.Operation("&&", operands):
            return next(filter(None, map(_possible_schemas, operands)), None)
        case syntax.Operation(operator, (syntax.Member() as left, *_)) if operator not in ("!", "xor"):
            return _possible_schemas(left)
    return None
