//! What some keys or values have shown of their types, and whether a path fits those.

use super::path::{Step, nearest};
use crate::limits::MAX_PAYLOAD_GROUPS;
use crate::payload::{Format, Outcome};
use crate::schema::shape::{Form, Shape};
use crate::schema::{self, Plan};
use crate::text::{escape, list_some};

#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub plans: Vec<Plan>,
    /// Whether some are JSON or like it without a schema, so that any field may come up.
    pub has_documents: bool,
    /// Whether some name a schema that is not at hand.
    pub lacks_schema: bool,
    /// The format of any others.
    pub plain: Option<Format>,
    /// The fields of some of the documents, and how many those were.
    pub inferred: (Shape, usize),
}

impl Evidence {
    pub fn add(&mut self, plan: Option<&Plan>, outcome: &Outcome) {
        match (plan, outcome.format) {
            (Some(plan), _) => self.add_plan(plan),
            (_, Some(format)) if format.is_document() => self.has_documents = true,
            _ if outcome.lacks_schema() => self.lacks_schema = true,
            (_, format) => self.plain = self.plain.max(format),
        }
    }

    pub fn add_plan(&mut self, plan: &Plan) {
        let is_new = self.plans.iter().all(|known| known.identity() != plan.identity());
        if is_new && self.plans.len() < MAX_PAYLOAD_GROUPS {
            self.plans.push(plan.clone());
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.plans.iter().for_each(|plan| self.add_plan(plan));
        self.has_documents |= other.has_documents;
        self.lacks_schema |= other.lacks_schema;
        self.plain = self.plain.max(other.plain);
    }

    /// Whether only the records can tell which fields there are. JSON may have more than its schema.
    pub fn is_open(&self) -> bool {
        self.has_documents || self.plans.iter().any(|plan| plan.format() == schema::Format::Json)
    }
}

/// Where a path leads in some shapes.
#[derive(Default)]
pub(super) struct Resolution<'a> {
    /// The types at its end. An open type, which may have any field, counts as one.
    pub ends: Vec<&'a Form>,
    /// The most steps that any shape has, and the names that could have been next.
    taken: usize,
    names: Vec<&'a str>,
    is_list: bool,
}

impl<'a> Resolution<'a> {
    pub fn of(shapes: &'a [Shape], steps: &[Step]) -> Self {
        let mut resolution = Self::default();
        shapes.iter().for_each(|shape| resolution.follow(shape, steps, 0));
        resolution
    }

    fn follow(&mut self, shape: &'a Shape, steps: &[Step], taken: usize) {
        if shape.0.is_empty() && taken > 0 {
            self.ends.push(&Form::Json);
        }
        shape.0.iter().for_each(|form| self.follow_form(form, steps, taken, true));
    }

    fn follow_form(&mut self, form: &'a Form, steps: &[Step], taken: usize, may_be_branch: bool) {
        let Some(step) = steps.get(taken).filter(|_| !matches!(form, Form::Json | Form::Mixed))
        else {
            return self.ends.push(form);
        };
        let fields = if let Form::Record { fields, .. } = form { &fields[..] } else { &[] };
        let key = step.key().unwrap_or_default();
        let is_named = |name: &str| name.eq_ignore_ascii_case(&key);
        let field =
            fields.iter().find(|it| it.0 == key).or(fields.iter().find(|it| is_named(&it.0)));
        let is_branch = is_named(form.branch_name())
            || matches!(form, Form::Record { names, .. } if names.iter().any(|it| is_named(it)));
        match (form, step, field) {
            (.., Some((_, shape))) => self.follow(shape, steps, taken + 1),
            (Form::List(item), Step::Index(_) | Step::Each, _) => {
                self.follow(item, steps, taken + 1)
            }
            (_, Step::Name(_), _) if is_branch && may_be_branch => {
                self.follow_form(form, steps, taken + 1, false);
            }
            (Form::Map { value, .. }, ..) if *step != Step::Each => {
                self.follow(value, steps, taken + 1)
            }
            _ if taken >= self.taken => {
                if std::mem::replace(&mut self.taken, taken) < taken {
                    self.names.clear();
                }
                let is_new = |name: &&str| !self.names.contains(name);
                let new = Vec::from_iter(fields.iter().map(|it| &*it.0).filter(is_new));
                self.names.extend(new);
                self.is_list = matches!(form, Form::List(_));
            }
            _ => {}
        }
    }

    /// A sentence on what there is in place of the step that leads nowhere.
    pub fn advice(&self, column: &str, steps: &[Step]) -> String {
        let parent = String::from_iter(
            [column.into()].into_iter().chain(steps[..self.taken].iter().map(written)),
        );
        let wrong = steps.get(self.taken).and_then(Step::key).unwrap_or_default();
        let near = nearest(&wrong, self.names.iter().copied());
        escape(&match (near, steps.get(self.taken)) {
            (_, Some(Step::Each)) => format!("`{parent}` is no list."),
            (Some((near, likeness)), _) => {
                let guess =
                    format!("Did you mean `{parent}{}`? ", written(&Step::Name(near.into())));
                let guess = if likeness >= 0.4 { &guess } else { "" };
                format!("{guess}`{parent}` has {}.", list_some(self.names.iter()))
            }
            _ if self.is_list => {
                format!("`{parent}` is a list, whose first item is `{parent}[1]`.")
            }
            _ => format!("`{parent}` has no fields."),
        })
        .into()
    }
}

/// A step as a path has it.
fn written(step: &Step) -> String {
    let is_plain =
        |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    match step {
        Step::Name(name) if is_plain(name) => format!(".{name}"),
        Step::Name(name) => format!(".\"{}\"", name.replace('"', "\"\"")),
        Step::Key(key) => format!("['{}']", key.replace('\'', "''")),
        Step::Index(index) => format!("[{index}]"),
        Step::Each => String::new(),
    }
}
