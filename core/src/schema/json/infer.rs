//! The shape of JSON documents, learnt from one after another without building them.

use super::number::{Number, is_short};
use crate::limits::MAX_INFERRED_FIELDS;
use crate::schema::shape::{Conflict, Form, Shape};
use crate::text::json::is_document;
use crate::text::json_walk::Walk;

/// The name of an object's type where no schema gives a title.
pub(crate) const OBJECT_NAME: &str = "object";

/// Widens `shape` so that it holds valid `json` without a loss.
pub(crate) fn infer(json: &str, shape: &mut Shape) {
    // What cannot be read here cannot be put in a column either, and is reported there.
    Widening { unchecked: None }.value(&mut Walk::new(json), shape);
}

/// The same for what may be an object or an array. If it is not, `shape` stays as it was.
#[cfg(feature = "table")]
pub(crate) fn infer_document(json: &str, shape: &mut Shape) -> bool {
    let walk = &mut Walk::new(json);
    matches!(walk.peek(), Some(b'{' | b'['))
        && Widening { unchecked: Some(json) }.value(walk, shape).is_some()
        && walk.peek().is_none()
}

struct Widening<'j> {
    /// Few documents change the shape, and only those need a check before the walk has ended.
    unchecked: Option<&'j str>,
}

impl Widening<'_> {
    #[cold]
    fn check(&mut self) -> Option<()> {
        self.unchecked.take().is_none_or(is_document).then_some(())
    }

    #[cold]
    fn widen(&mut self, shape: &mut Shape, form: Form) -> Option<()> {
        self.check().map(|()| shape.merge(form.into(), Conflict::Json))
    }

    #[inline(always)]
    fn value(&mut self, walk: &mut Walk<'_>, shape: &mut Shape) -> Option<()> {
        let form = match (walk.peek()?, &shape.0[..]) {
            (_, [Form::Json | Form::Mixed]) | (b'n', _) | (b'"', [Form::Text]) => {
                return walk.skip().map(drop);
            }
            (b't' | b'f', [Form::Boolean]) => return walk.skip().map(drop),
            (b'[', _) => return self.list(walk, shape),
            (b'{', _) => return self.object(walk, shape),
            (b'"', _) => walk.skip().map(|_| Form::Text)?,
            (b't' | b'f', _) => walk.skip().map(|_| Form::Boolean)?,
            (_, own) => match (walk.skip()?, own) {
                (number, [Form::Double]) if is_short(number) => return Some(()),
                (number, _) => match (Number::read(number).form(), own) {
                    (Form::Int53, [Form::Int53 | Form::Int64]) | (Form::Int64, [Form::Int64]) => {
                        return Some(());
                    }
                    (Form::Double, [Form::Double]) => return Some(()),
                    (form, _) => form,
                },
            },
        };
        self.widen(shape, form)
    }

    #[inline(never)]
    fn list(&mut self, walk: &mut Walk<'_>, shape: &mut Shape) -> Option<()> {
        if !matches!(shape.0[..], [Form::List(_)]) {
            self.widen(shape, Form::List(Shape::default()))?;
        }
        let [Form::List(item)] = &mut shape.0[..] else { return walk.skip().map(drop) };
        walk.token()?;
        walk.parts(b']', |walk| self.value(walk, item))
    }

    #[inline(never)]
    fn object(&mut self, walk: &mut Walk<'_>, shape: &mut Shape) -> Option<()> {
        if !matches!(shape.0[..], [Form::Record { .. } | Form::Map { .. }]) {
            let empty = Form::Record { names: vec![OBJECT_NAME.into()], fields: Vec::new() };
            self.widen(shape, empty)?;
        }
        let [object @ (Form::Record { .. } | Form::Map { .. })] = &mut shape.0[..] else {
            return walk.skip().map(drop);
        };
        let mut next = 0;
        walk.token()?;
        walk.parts(b'}', |walk| {
            let index = self.place_of(&walk.key()?, object, next)?;
            next = index + 1;
            match object {
                Form::Record { fields, .. } => self.value(walk, &mut fields[index].1),
                Form::Map { value, .. } => self.value(walk, value),
                _ => walk.skip().map(drop),
            }
        })
    }

    /// Finds or adds the field of a key. It is likely to be `next`, as documents repeat their order.
    #[inline(always)]
    fn place_of(&mut self, key: &str, object: &mut Form, next: usize) -> Option<usize> {
        let Form::Record { fields, .. } = &mut *object else { return Some(0) };
        let count = fields.len();
        let mut likeliest_first = (next..count).chain(0..next.min(count));
        if let Some(index) = likeliest_first.find(|&index| fields[index].0 == key) {
            return Some(index);
        }
        self.check()?;
        fields.push((key.into(), Shape::default()));
        if count >= MAX_INFERRED_FIELDS {
            object.turn_into_map();
        }
        Some(count)
    }
}
