//! The offsets and times outside of which a condition cannot hold, so that a scan may skip them.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::condition::{Condition, Operand, Operator, Test};
use super::scalar::Scalar;

/// It is empty if its start is past its end.
type Span = (i64, i64);

const ALL: Span = (i64::MIN, i64::MAX);
const NONE: Span = (i64::MAX, i64::MIN);

/// The numbers that the column at `path` may have where `condition` holds. `scalar` gives the
/// column's value for a number.
pub(super) fn of(
    condition: &Condition,
    path: usize,
    scalar: fn(i64) -> Option<Scalar<'static>>,
) -> RangeInclusive<i64> {
    let (first, last) = span(condition, path, scalar);
    first..=last
}

fn span(condition: &Condition, path: usize, scalar: fn(i64) -> Option<Scalar<'static>>) -> Span {
    let hull = |a: Span, b: Span| match (a.0 > a.1, b.0 > b.1) {
        (true, _) => b,
        (_, true) => a,
        _ => (a.0.min(b.0), a.1.max(b.1)),
    };
    let compared = |Operator([less, equal, greater]), right: &Operand| {
        let constant = right.constant()?;
        let order = |number| scalar(number).and_then(|it| it.compare(constant.beside(it)?));
        order(0)?;
        let first =
            |is_past: fn(Ordering) -> bool| first_where(|it| order(it).is_some_and(is_past));
        let (equals, above) = (first(Ordering::is_ge), first(Ordering::is_gt));
        let start = if equal { equals } else { above };
        let end = if equal { above } else { equals };
        let (start, end) =
            (if less { ALL.0.into() } else { start }, if greater { ALL.1.into() } else { end - 1 });
        Some(start.try_into().ok().zip(end.try_into().ok()).unwrap_or(NONE))
    };
    match condition {
        Condition::All(parts) => (parts.iter().map(|it| span(it, path, scalar)))
            .fold(ALL, |a, b| (a.0.max(b.0), a.1.min(b.1))),
        Condition::Any(parts) => parts.iter().map(|it| span(it, path, scalar)).fold(NONE, hull),
        Condition::Test(_, Operand::Path(own), test) if *own == path => match test {
            Test::Compare(operator, right) => compared(*operator, right).unwrap_or(ALL),
            Test::In(choices, _) => (choices.iter())
                .map(|it| compared(Operator::EQUAL, it).unwrap_or(ALL))
                .fold(NONE, hull),
            _ => ALL,
        },
        _ => ALL,
    }
}

/// The first number from which on `holds` does; one past the last if there is none.
fn first_where(holds: impl Fn(i64) -> bool) -> i128 {
    let (mut low, mut high) = (i128::from(i64::MIN), i128::from(i64::MAX) + 1);
    while low < high {
        let middle = (low + high) >> 1;
        (low, high) = if holds(middle as i64) { (low, middle) } else { (middle + 1, high) };
    }
    low
}
