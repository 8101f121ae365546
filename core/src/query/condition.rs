//! A parsed condition, and whether a record meets it. As in SQL, that may be unknown.

use std::cmp::Ordering;

use regex::bytes::Regex;

use super::constant::Constant;
use super::picked::Picked;
use super::probe::Row;
use super::scalar::{Exact, Scalar};
use crate::schema::Value;

#[derive(Clone, Debug)]
pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// `is true`, `is false`, and for a condition `is null`.
    Is(Box<Condition>, Option<bool>),
    IsNull(Operand),
    /// The test's number among those of the whole condition, its left side, and the test.
    Test(usize, Operand, Test),
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Null,
    Constant(Box<Constant>),
    /// The number of a path.
    Path(usize),
    Length(usize),
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Compare(Operator, Operand),
    /// The flag says that they are all text or all exact numbers, and in order.
    In(Vec<Operand>, bool),
    Matches(Regex),
    /// The left side is a list. The number is that of the path to its items.
    Contains(usize, Operand),
}

/// Whether it holds for less, for equal and for greater.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Operator(pub [bool; 3]);

impl Operator {
    pub const EQUAL: Self = Self([false, true, false]);
    pub const UNEQUAL: Self = Self([true, false, true]);
    pub const AT_LEAST: Self = Self([false, true, true]);
    pub const AT_MOST: Self = Self([true, true, false]);

    pub fn named(sign: &str) -> Option<Self> {
        Some(match sign {
            "=" | "==" => Self::EQUAL,
            "<>" | "!=" => Self::UNEQUAL,
            "<" => Self([true, false, false]),
            ">" => Self([false, false, true]),
            "<=" => Self::AT_MOST,
            ">=" => Self::AT_LEAST,
            _ => return None,
        })
    }

    /// The same with its sides changed.
    pub fn mirrored(self) -> Self {
        Self([self.0[2], self.0[1], self.0[0]])
    }

    #[inline(always)]
    pub fn holds(self, ordering: Ordering) -> bool {
        self.0[(ordering as i8 + 1) as usize]
    }
}

/// The types that one test has met.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Met {
    pub has_fitted: bool,
    /// A type that it does not compare.
    pub misfit: Option<&'static str>,
}

impl Met {
    pub fn with(self, other: Self) -> Self {
        let misfit = self.misfit.into_iter().chain(other.misfit).min();
        Self { has_fitted: self.has_fitted | other.has_fitted, misfit }
    }

    #[cold]
    fn refuse(&mut self, value: Scalar<'_>) {
        *self = self.with(Self { has_fitted: false, misfit: Some(value.type_name()) });
    }
}

impl Condition {
    /// Keeps those of `rows` for which it is true. Each part of an `and` has a loop of its own, in
    /// which the usual comparisons take no detour.
    pub fn retain(&self, rows: &mut Vec<u32>, row: &mut Row<'_>, met: &mut [Met]) {
        let quick = match self {
            Self::All(parts) => return parts.iter().for_each(|it| it.retain(rows, row, met)),
            Self::Test(
                number,
                Operand::Path(path),
                Test::Compare(operator, Operand::Constant(it)),
            ) => Some((*number, *path, Quick::new(*operator, it))),
            _ => None,
        };
        let mut kept = 0;
        for place in 0..rows.len() {
            (row.number, rows[kept]) = (rows[place] as usize, rows[place]);
            let truth = match &quick {
                Some((number, path, quick)) if let Some(truth) = quick.holds(row.get(*path)) => {
                    met[*number].has_fitted = true;
                    truth
                }
                _ => self.truth(row, met) == Some(true),
            };
            kept += usize::from(truth);
        }
        rows.truncate(kept);
    }

    /// `None` is unknown. `met` has a place for each test.
    pub fn truth(&self, row: &Row<'_>, met: &mut [Met]) -> Option<bool> {
        match self {
            Self::Test(number, left, test) => test.truth(left, row, &mut met[*number]),
            Self::All(parts) => decided_by(false, parts.iter().map(|it| it.truth(row, met))),
            Self::Any(parts) => decided_by(true, parts.iter().map(|it| it.truth(row, met))),
            Self::Not(inner) => inner.truth(row, met).map(|truth| !truth),
            Self::Is(inner, wanted) => Some(inner.truth(row, met) == *wanted),
            Self::IsNull(Operand::Path(path)) => Some(row.get(*path).is_null()),
            Self::IsNull(other) => Some(other.scalar(row, &mut Met::default()).is_none()),
        }
    }

    /// Shows `visit` itself and every condition in it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|it| it.visit(visit)),
            Self::Not(inner) | Self::Is(inner, _) => inner.visit(visit),
            Self::IsNull(_) | Self::Test(..) => {}
        }
    }

    /// The numbers of the paths that it uses.
    pub fn paths(&self) -> Vec<usize> {
        let mut paths = Vec::new();
        self.visit(&mut |condition| match condition {
            Self::IsNull(operand) => paths.extend(operand.path()),
            Self::Test(_, left, test) => {
                paths.extend(test.operands().iter().chain([left]).filter_map(Operand::path));
                paths.extend(if let Test::Contains(items, _) = test { Some(*items) } else { None });
            }
            _ => {}
        });
        paths
    }
}

/// A comparison with a constant, ready for text, integers and doubles.
struct Quick<'a> {
    operator: Operator,
    text: Option<&'a [u8]>,
    integer: Option<i64>,
    double: Option<f64>,
}

impl<'a> Quick<'a> {
    fn new(operator: Operator, constant: &'a Constant) -> Self {
        let integer = match constant.beside(Scalar::integer(0)) {
            Some(Scalar::Exact(Exact::Short(integer, 0))) => integer.try_into().ok(),
            _ => None,
        };
        let double = match constant.beside(Scalar::Double(0.0)) {
            Some(Scalar::Double(double)) => Some(double),
            _ => None,
        };
        Self { operator, text: constant.as_text().map(str::as_bytes), integer, double }
    }

    /// `None` for any other value.
    #[inline(always)]
    fn holds(&self, picked: Picked<&[u8]>) -> Option<bool> {
        let Operator([less, equal, greater]) = self.operator;
        let (is_less, is_greater) = match picked {
            Picked::Text(text) if less == greater => return Some((text == self.text?) == equal),
            Picked::Fixed(Value::Integer(own) | Value::Int64(own)) => {
                self.integer.map(|other| (own < other, own > other))?
            }
            Picked::Fixed(Value::Double(own)) if !own.is_nan() => {
                self.double.filter(|it| !it.is_nan()).map(|other| (own < other, own > other))?
            }
            _ => return None,
        };
        Some(is_less & less | is_greater & greater | !(is_less | is_greater) & equal)
    }
}

/// `and` is decided by a false part, and `or` by a true one. Without that, an unknown part counts.
#[inline(always)]
fn decided_by(decisive: bool, truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut all = Some(!decisive);
    for truth in truths {
        match truth {
            Some(truth) if truth == decisive => return Some(truth),
            Some(_) => {}
            None => all = None,
        }
    }
    all
}

impl Operand {
    pub fn path(&self) -> Option<usize> {
        if let Self::Path(path) | Self::Length(path) = self { Some(*path) } else { None }
    }

    pub fn constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    /// `None` for null.
    #[inline(always)]
    fn scalar<'a>(&'a self, row: &Row<'a>, met: &mut Met) -> Option<Scalar<'a>> {
        match self {
            Self::Path(path) => row.get(*path).scalar(),
            Self::Constant(constant) => Some(constant.scalar()),
            Self::Null => None,
            Self::Length(path) => length(row.get(*path), met).map(|it| Scalar::integer(it as u64)),
        }
    }

    /// How `value` compares with it; `None` for null. `picked` gives the value again.
    #[inline(always)]
    fn order<'a>(
        &'a self,
        (value, picked): (Scalar<'a>, impl FnOnce() -> Option<Picked<&'a [u8]>>),
        row: &Row<'a>,
        met: &mut Met,
    ) -> Option<Ordering> {
        let own = match self {
            Self::Constant(constant) => constant.beside(value),
            other => Some(other.scalar(row, met)?),
        };
        if let Some(ordering) = own.and_then(|own| value.compare(own)) {
            met.has_fitted = true;
            return Some(ordering);
        }
        // A table has a field of mixed types as text.
        met.refuse(value);
        let text = self.constant()?.as_text()?;
        Some(text_of(picked()?)[..].cmp(text.as_bytes()))
    }
}

#[cold]
fn text_of(picked: Picked<&[u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    picked.write_text(&mut text);
    text
}

fn length(picked: Picked<&[u8]>, met: &mut Met) -> Option<usize> {
    match picked {
        Picked::List { length, .. } => Some(length as usize),
        Picked::Text(text) => Some(text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()),
        Picked::Bytes(bytes) => Some(bytes.len()),
        other => {
            met.refuse(other.scalar()?);
            None
        }
    }
}

impl Test {
    /// What stands on its right side.
    pub fn operands(&self) -> &[Operand] {
        match self {
            Self::Compare(_, right) | Self::Contains(_, right) => std::slice::from_ref(right),
            Self::In(choices, _) => choices,
            Self::Matches(_) => &[],
        }
    }

    #[inline(always)]
    fn truth(&self, left: &Operand, row: &Row<'_>, met: &mut Met) -> Option<bool> {
        let value = left.scalar(row, met)?;
        let picked = || if let Operand::Path(path) = left { Some(row.get(*path)) } else { None };
        match self {
            Self::Compare(operator, right) => {
                right.order((value, picked), row, met).map(|ordering| operator.holds(ordering))
            }
            Self::In(choices, true) if let Some(is_in) = search(choices, value) => {
                met.has_fitted = true;
                Some(is_in)
            }
            Self::In(choices, _) => {
                let orders = choices.iter().map(|it| it.order((value, picked), row, met));
                decided_by(true, orders.map(|order| order.map(Ordering::is_eq)))
            }
            Self::Matches(regex) => match value {
                Scalar::Text(text) | Scalar::Bytes(text) | Scalar::Nested(text) => {
                    met.has_fitted = true;
                    Some(regex.is_match(text))
                }
                _ => {
                    met.refuse(value);
                    Some(regex.is_match(&text_of(picked()?)))
                }
            },
            Self::Contains(items, wanted) => {
                let Some(Picked::List { first, length, .. }) = picked() else {
                    met.refuse(value);
                    return None;
                };
                // An empty list has nothing, not even what is unknown.
                if length == 0 {
                    return Some(false);
                }
                wanted.scalar(row, met)?;
                Some(row.items(*items, first..first + length).any(|item| {
                    let order = item.scalar().map(|it| wanted.order((it, || Some(item)), row, met));
                    order.flatten().is_some_and(Ordering::is_eq)
                }))
            }
        }
    }
}

/// Whether `value` is among sorted constants; `None` if they are of another type.
#[inline]
fn search(sorted: &[Operand], value: Scalar<'_>) -> Option<bool> {
    let ((Scalar::Text(_), Scalar::Text(_)) | (Scalar::Exact(_), Scalar::Exact(_))) =
        (value, sorted.first()?.constant()?.scalar())
    else {
        return None;
    };
    let order = |choice: &Operand| choice.constant().and_then(|it| it.scalar().compare(value));
    Some(sorted.binary_search_by(|choice| order(choice).unwrap_or(Ordering::Less)).is_ok())
}
