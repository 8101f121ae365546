//! Follows a path through what the probe has kept of one record.

use std::ops::Range;

use super::{Hop, Probe, Route, SKIP, Span};
use crate::query::path::Step;
use crate::query::picked::{Keys, Picked};

pub(crate) struct Row<'a> {
    probe: &'a Probe,
    buffers: [&'a [u8]; 3],
    /// Its place in its batch.
    pub number: usize,
}

impl Probe {
    /// The first row of the batch that lies in `body`.
    pub fn rows<'a>(&'a mut self, body: &'a [u8]) -> Row<'a> {
        for number in 0..self.routes.len() {
            self.routes[number].end = self.only_end(&self.routes[number]);
        }
        Row { probe: self, buffers: [body, &self.copied, &self.written], number: 0 }
    }

    fn only_end(&self, route: &Route) -> Option<usize> {
        route.hops.iter().try_fold(route.root, |node, hop| {
            let mut children = self.nodes[node].children.iter().filter(|it| it.name == hop.name);
            let child = children.next().filter(|it| it.spelling == hop.spelling)?;
            (hop.is_plain && !self.has_branches && children.next().is_none()).then_some(child.node)
        })
    }

    #[inline(always)]
    fn slot(&self, node: usize, row: usize) -> &Picked<Span> {
        self.nodes[node].slots.get(row).unwrap_or(&Picked::Absent)
    }

    /// The node that some hops lead to, and what it has for `row`.
    fn follow(&self, mut node: usize, hops: &[Hop], mut row: usize) -> (usize, &Picked<Span>) {
        let mut picked = self.slot(node, row);
        for hop in hops {
            let next = match (picked, &hop.step) {
                (&Picked::Struct { branch, .. }, Step::Name(_)) if branch == hop.name => continue,
                (&Picked::Struct { keys, .. }, _) => self.member(node, hop, keys, row),
                (&Picked::List { first, length, .. }, &Step::Index(index)) => {
                    let place = if index < 0 { index + i64::from(length) } else { index - 1 };
                    row = (first as usize).wrapping_add(place as usize);
                    if (0..length.into()).contains(&place) { self.nodes[node].items } else { SKIP }
                }
                _ => SKIP,
            };
            match (self.slot(next, row), &hop.step) {
                (Picked::Absent, Step::Name(name)) if picked.is_of_branch(name) => {}
                (found, _) => (node, picked) = (next, found),
            }
        }
        (node, picked)
    }

    /// The child with the hop's very spelling, or else one that differs only in case.
    #[inline(always)]
    fn member(&self, parent: usize, hop: &Hop, keys: Keys, row: usize) -> usize {
        let children = &self.nodes[parent].children;
        let exact = children.iter().find(|it| it.spelling == hop.spelling).map(|it| it.node);
        let is_there = |node: usize| !matches!(self.slot(node, row), Picked::Absent);
        let is_strict = match keys {
            Keys::Fields => exact.is_some(),
            Keys::Members => !matches!(hop.step, Step::Name(_)) || exact.is_some_and(is_there),
            Keys::Map => true,
        };
        let other = || children.iter().find(|it| it.name == hop.name && is_there(it.node));
        if is_strict { exact } else { other().map(|it| it.node) }.unwrap_or(SKIP)
    }
}

impl<'a> Row<'a> {
    /// What the path of this number leads to.
    #[inline(always)]
    pub fn get(&self, path: usize) -> Picked<&'a [u8]> {
        let route = &self.probe.routes[path];
        self.with_bytes(match route.end {
            Some(node) => self.probe.slot(node, self.number),
            None => self.probe.follow(route.root, &route.hops, self.number).1,
        })
    }

    /// What a whole column has, by its node.
    pub(in crate::query) fn whole(&self, node: usize) -> Picked<&'a [u8]> {
        self.with_bytes(self.probe.slot(node, self.number))
    }

    /// The items in `rows` of the list that `path` goes through in its last step.
    pub(in crate::query) fn items(
        &self,
        path: usize,
        rows: Range<u32>,
    ) -> impl Iterator<Item = Picked<&'a [u8]>> {
        let route = &self.probe.routes[path];
        let (list, _) =
            self.probe.follow(route.root, &route.hops[..route.hops.len() - 1], self.number);
        let node = self.probe.nodes[list].items;
        rows.map(move |row| self.with_bytes(self.probe.slot(node, row as usize)))
    }

    #[inline(always)]
    fn with_bytes(&self, picked: &Picked<Span>) -> Picked<&'a [u8]> {
        picked.map(
            #[inline(always)]
            |Span { buffer, start, end }| {
                let bytes = self.buffers[usize::from(buffer)];
                bytes.get(start as usize..end as usize).unwrap_or_default()
            },
        )
    }
}
