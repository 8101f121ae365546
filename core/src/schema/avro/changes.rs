//! How a reader's Avro schema differs from a writer's. Resolution decides what each change does.

use super::logical::Logical;
use super::resolve::{Op, resolve_pairs};
use super::types::{Kind, Type, Types, short_name};
use crate::schema::{Changes, Effect};

pub fn compare(writer: &Types, reader: &Types, changes: &mut Changes) {
    let (ops, pairs) = resolve_pairs(writer, reader);
    Comparison { ops: &ops, pairs: &pairs }.of(0, changes);
}

struct Comparison<'a> {
    ops: &'a [Op],
    pairs: &'a [(Type<'a>, Type<'a>)],
}

impl Comparison<'_> {
    fn of(&self, op: usize, changes: &mut Changes) {
        let (writer, reader) = self.pairs[op];
        if let (Kind::Record { fields: own, .. }, Kind::Record { fields: theirs, .. }) =
            (writer.kind(), reader.kind())
            && short_name(writer.name()) == short_name(reader.name())
            && let Op::Fail(_) = self.ops[op]
        {
            // A missing default has ended the resolution of this record.
            let is_written = |name: &String| own.iter().any(|it| it.name == *name);
            let lacking = theirs.iter().filter(|it| {
                it.default.is_none() && ![&it.name].into_iter().chain(&it.aliases).any(is_written)
            });
            let before = changes.list.len();
            for field in lacking {
                let expected = format!("{} without a default", name(reader.part(field.type_index)));
                changes.within(&field.name, |it| it.note(None, Some(expected), Effect::Fails));
            }
            if changes.list.len() > before {
                return;
            }
        }
        let is_new = matches!(self.ops[op], Op::Record(_)) && changes.is_new(op, op);
        let mut note = |effect| changes.note(Some(name(writer)), Some(name(reader)), effect);
        match &self.ops[op] {
            Op::Fail(_) => note(Effect::Fails),
            Op::Record(_) if is_new => self.fields(op, changes),
            Op::Record(_) => {}
            Op::Array(part) | Op::Map(part) => self.of(*part, changes),
            Op::IntoUnion(branch) => self.of(branch.op, changes),
            Op::Union(branches) => branches.iter().for_each(|it| self.of(it.op, changes)),
            Op::Enum(symbols) => {
                let Kind::Enum { symbols: written, .. } = writer.kind() else { return };
                for (own, read) in written.iter().zip(symbols) {
                    let (expected, effect) = match read {
                        Ok(name) if name.as_str() == own => continue,
                        Ok(name) => {
                            (Some(format!("the default {}", name.as_str())), Effect::Misread)
                        }
                        Err(_) => (None, Effect::Fails),
                    };
                    changes.note(Some(format!("the symbol {own}")), expected, effect);
                }
            }
            _ if name(writer) == name(reader) => {}
            // Only the reader's logical type counts, so another unit or scale is another value.
            _ => note(match (writer.logical(), reader.logical()) {
                (
                    Some(Logical::Decimal { scale, .. }),
                    Some(Logical::Decimal { scale: new, .. }),
                ) if scale == new => Effect::Read,
                (Some(_), Some(_)) => Effect::Misread,
                _ => Effect::Read,
            }),
        }
    }

    fn fields(&self, op: usize, changes: &mut Changes) {
        let ((writer, reader), Op::Record(record)) = (self.pairs[op], &self.ops[op]) else {
            return;
        };
        let (Kind::Record { fields: own, .. }, Kind::Record { fields: theirs, .. }) =
            (writer.kind(), reader.kind())
        else {
            return;
        };
        for (field, step) in own.iter().zip(&record.steps) {
            changes.within(&field.name, |changes| {
                let written = Some(name(writer.part(field.type_index)));
                let Ok(index) = step.target else {
                    return changes.note(written, None, Effect::Ignored);
                };
                if theirs[index].name != field.name {
                    changes.note(written, Some(format!("`{}`", theirs[index].name)), Effect::Read);
                }
                self.of(step.op, changes);
            });
        }
        for field in record.defaults.iter().map(|it| &theirs[it.0]) {
            let expected = Some(name(reader.part(field.type_index)));
            changes.within(&field.name, |it| it.note(None, expected, Effect::Default));
        }
    }
}

fn name(of: Type<'_>) -> String {
    match (of.kind(), of.logical()) {
        (Kind::Union(branches), _) => {
            Vec::from_iter(branches.iter().map(|&it| name(of.part(it)))).join(" or ")
        }
        (_, Some(logical)) => logical.name(),
        _ => of.name().into(),
    }
}
