//! Exact numbers.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::limits::NUMBER_BITS;

/// What Terraform's 512-bit floating point numbers can show.
const SIGNIFICANT_DIGITS: usize = 154;
/// The decimal digits that `NUMBER_BITS` holds. Longer text is refused before any arithmetic.
const MOST_DIGITS: usize = NUMBER_BITS as usize * 3 / 10;

/// An exact fraction, so `0.1 + 0.2` is `0.3` and `1 / 3 * 3` is `1`. Displays in decimal with
/// no exponent.
#[derive(Clone, PartialEq, Eq)]
pub struct Number(Repr);

#[derive(Clone, PartialEq, Eq)]
enum Repr {
    Small(i64),
    /// Never a number that fits in `Small`.
    Large(Arc<BigRational>),
}

impl Number {
    /// Reads decimal notation such as `-1.5e3`. `None` if it is not that, or is out of range.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(small) = text.parse::<i64>() {
            return Some(small.into());
        }
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = [whole, fraction].concat();
        if digits.len() + exponent.unsigned_abs() as usize > MOST_DIGITS
            || !digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            return None;
        }
        let magnitude = BigRational::from_integer(digits.parse().ok()?)
            * power_of_ten(exponent - fraction.len() as i32);
        Self::from_ratio(if mantissa.starts_with('-') { -magnitude } else { magnitude })
    }

    /// The shortest decimal that reads back as `value`. `None` for infinity and NaN.
    pub fn from_f64(value: f64) -> Option<Self> {
        Self::parse(&format!("{value:e}"))
    }

    /// `None` if it is not whole, or does not fit.
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(small) => Some(small),
            Repr::Large(_) => None,
        }
    }

    pub fn to_f64(&self) -> f64 {
        self.ratio().to_f64().unwrap_or(f64::NAN)
    }

    pub(crate) fn as_index(&self) -> Option<usize> {
        usize::try_from(self.as_i64()?).ok()
    }

    pub(crate) fn as_integer(&self) -> Option<BigInt> {
        Some(self.ratio()).filter(BigRational::is_integer).map(|ratio| ratio.to_integer())
    }

    pub(crate) fn ratio(&self) -> BigRational {
        match &self.0 {
            Repr::Small(small) => BigRational::from_integer((*small).into()),
            Repr::Large(ratio) => BigRational::clone(ratio),
        }
    }

    /// `None` if it is out of range.
    pub(crate) fn from_ratio(ratio: BigRational) -> Option<Self> {
        match ratio.numer().to_i64() {
            Some(small) if ratio.is_integer() => Some(small.into()),
            _ if ratio.numer().bits().max(ratio.denom().bits()) > NUMBER_BITS => None,
            _ => Some(Number(Repr::Large(Arc::new(ratio)))),
        }
    }

    /// Applies an operator: `small` if that is exact, otherwise `large`.
    pub(crate) fn combine(
        &self,
        other: &Self,
        small: fn(i64, i64) -> Option<i64>,
        large: fn(BigRational, BigRational) -> BigRational,
    ) -> Option<Self> {
        match self.as_i64().zip(other.as_i64()).and_then(|(left, right)| small(left, right)) {
            Some(result) => Some(result.into()),
            None => Self::from_ratio(large(self.ratio(), other.ratio())),
        }
    }

    /// The bytes that it counts as. Arithmetic on fractions is slow, and this makes it cost.
    pub(crate) fn size(&self) -> usize {
        match &self.0 {
            Repr::Small(_) => 0,
            Repr::Large(ratio) => {
                512 + (ratio.numer().bits() + ratio.denom().bits()).pow(2) as usize / 4
            }
        }
    }

    /// Decimal notation with exactly `places` digits after the point.
    pub(crate) fn fixed(&self, places: usize) -> String {
        let ratio = self.ratio();
        let scaled = divide_rounding(
            &(ratio.numer().abs() * BigInt::from(10).pow(places as u32)),
            ratio.denom(),
        );
        let digits = format!("{scaled:0>width$}", scaled = scaled.to_string(), width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if ratio.is_negative() { "-" } else { "" };
        format!("{sign}{whole}{}{fraction}", if places == 0 { "" } else { "." })
    }
}

fn power_of_ten(exponent: i32) -> BigRational {
    BigRational::from_integer(10.into()).pow(exponent)
}

/// A tie goes to the even neighbour.
fn divide_rounding(dividend: &BigInt, divisor: &BigInt) -> BigInt {
    let quotient = dividend / divisor;
    match (dividend % divisor * 2_u8).cmp(divisor) {
        Ordering::Less => quotient,
        Ordering::Equal if !quotient.bit(0) => quotient,
        _ => quotient + 1,
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(small) => small.fmt(f),
            Repr::Large(ratio) if ratio.is_integer() => ratio.numer().fmt(f),
            Repr::Large(ratio) => {
                let whole = ratio.abs().to_integer();
                let places = if whole.is_zero() {
                    let leading_zeros = ratio.recip().abs().to_integer().to_string().len() - 1;
                    SIGNIFICANT_DIGITS + leading_zeros
                } else {
                    SIGNIFICANT_DIGITS.saturating_sub(whole.to_string().len()).max(1)
                };
                f.write_str(self.fixed(places).trim_end_matches('0').trim_end_matches('.'))
            }
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(left), Repr::Small(right)) => left.cmp(right),
            // The library's own comparison recurses once per term of a continued fraction.
            _ => {
                let (left, right) = (self.ratio(), other.ratio());
                (left.numer() * right.denom()).cmp(&(right.numer() * left.denom()))
            }
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Number(Repr::Small(value))
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        i64::from(value).into()
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        match i64::try_from(value) {
            Ok(small) => small.into(),
            Err(_) => Number(Repr::Large(Arc::new(BigRational::from_integer(value.into())))),
        }
    }
}
