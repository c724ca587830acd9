//! Numeric functions.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;

use super::Param::{Any, Number as Num};
use super::{Call, Function, Outcome};
use crate::value::{Type, convert};
use crate::{Number, Value, limits};

pub static FUNCTIONS: &[Function] = &[
    Function::new("abs", &[Num], Num, |call| exact(call.number(0).ratio().abs())),
    Function::new("ceil", &[Num], Num, |call| exact(call.number(0).ratio().ceil())),
    Function::new("floor", &[Num], Num, |call| exact(call.number(0).ratio().floor())),
    Function::new("log", &[Num, Num], Num, |call| {
        rounded(call.number(0).to_f64().ln() / call.number(1).to_f64().ln())
    }),
    Function::new("max", &[Num], Num, |call| Ok(extreme(call, Number::max))).variadic(Num),
    Function::new("min", &[Num], Num, |call| Ok(extreme(call, Number::min))).variadic(Num),
    Function::new("parseint", &[Any, Num], Num, parse_integer),
    Function::new("pow", &[Num, Num], Num, |call| {
        rounded(call.number(0).to_f64().powf(call.number(1).to_f64()))
    }),
    Function::new("signum", &[Num], Num, |call| Ok(Value::number(call.integer(0)?.signum()))),
    Function::new("sum", &[Any], Num, sum),
];

const OUT_OF_RANGE: &str = "the result is out of range";

fn exact(ratio: BigRational) -> Outcome {
    Ok(Value::number(Number::from_ratio(ratio).ok_or(OUT_OF_RANGE)?))
}

fn rounded(result: f64) -> Outcome {
    Ok(Value::number(Number::from_f64(result).ok_or("the result is not a finite number")?))
}

fn extreme(call: &Call, pick: fn(Number, Number) -> Number) -> Value {
    Value::number(
        (1..call.arguments.len()).map(|position| call.number(position)).fold(call.number(0), pick),
    )
}

fn parse_integer(call: &Call) -> Outcome {
    let text = call.arguments[0].as_str().ok_or("argument 1 must be a string")?;
    let base = u8::try_from(call.integer(1)?).ok().filter(|base| (2..=62).contains(base));
    let base = base.ok_or("the base must be from 2 to 62")?;
    if text.len() as u64 > limits::NUMBER_BITS {
        return Err(OUT_OF_RANGE.into());
    }
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text).bytes().map(|byte| match byte {
        b'0'..=b'9' => byte - b'0',
        b'a'..=b'z' => byte - b'a' + 10,
        b'A'..=b'Z' => byte - b'A' + if base > 36 { 36 } else { 10 },
        _ => u8::MAX,
    });
    let sign = if text.starts_with('-') { num_bigint::Sign::Minus } else { num_bigint::Sign::Plus };
    let digits: Vec<_> = digits.collect();
    let integer = BigInt::from_radix_be(sign, &digits, base.into()).filter(|_| !digits.is_empty());
    exact(integer.ok_or_else(|| format!("the text is not an integer in base {base}"))?.into())
}

fn sum(call: &Call) -> Outcome {
    let items = call.arguments[0].as_items().filter(|items| !items.is_empty());
    let mut total = Number::from(0);
    for item in items.ok_or("it needs a list or a set that is not empty")? {
        let item = convert(item, &Type::Number)?;
        let number = item.as_number().ok_or("the elements must not be null")?;
        total = total.combine(number, i64::checked_add, |a, b| a + b).ok_or(OUT_OF_RANGE)?;
        call.runtime.budget.read(total.size())?;
    }
    Ok(Value::number(total))
}
