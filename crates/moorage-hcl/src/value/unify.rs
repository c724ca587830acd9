//! The type that several values can all be converted to.

use super::Type;

/// `None` if the types have nothing in common. An undecided type gives way to the others, and
/// leaves the result undecided if they disagree.
pub fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    let (undecided, decided): (Vec<_>, Vec<_>) =
        types.into_iter().partition(|of| **of == Type::Any);
    unify_decided(&decided).or_else(|| (!undecided.is_empty()).then_some(Type::Any))
}

fn unify_decided(types: &[&Type]) -> Option<Type> {
    let Some(&first) = types.first() else { return Some(Type::Any) };
    let all = |test: fn(&Type) -> bool| types.iter().all(|of| test(of));
    let any = |test: fn(&Type) -> bool| types.iter().any(|of| test(of));
    let element = || unify(types.iter().flat_map(|of| of.parts()));

    if types.iter().all(|of| *of == first) {
        Some(first.clone())
    } else if all(Type::is_primitive) {
        any(|of| *of == Type::String).then_some(Type::String)
    } else if types.iter().all(|of| same_shape(first, of)) {
        unify_part_by_part(first, types)
    } else if all(|of| matches!(of, Type::Map(_) | Type::Object(_))) {
        element().map(Type::map)
    } else if !all(|of| matches!(of, Type::List(_) | Type::Set(_) | Type::Tuple(_))) {
        None
    } else if any(|of| matches!(of, Type::Set(_))) && !any(|of| matches!(of, Type::List(_))) {
        element().map(Type::set)
    } else {
        element().map(Type::list)
    }
}

fn same_shape(left: &Type, right: &Type) -> bool {
    match (left, right) {
        (Type::Tuple(left), Type::Tuple(right)) => left.len() == right.len(),
        (Type::Object(left), Type::Object(right)) => left.keys().eq(right.keys()),
        _ => false,
    }
}

fn unify_part_by_part(shape: &Type, types: &[&Type]) -> Option<Type> {
    let rows: Vec<_> = types.iter().map(|of| of.parts()).collect();
    let columns = (0..shape.parts().len()).map(|index| unify(rows.iter().map(|row| row[index])));
    let parts = columns.collect::<Option<Vec<_>>>()?;
    Some(match shape {
        Type::Object(fields) => Type::object(fields.keys().cloned().zip(parts)),
        _ => Type::Tuple(parts.into()),
    })
}
