//! Maps: on the wire, a list of messages that each hold a key and a value.

use std::borrow::Cow;

use super::{Decoder, Run, signed};
use crate::schema::Sink;
use crate::schema::error::{Decoding, Step};
use crate::schema::protobuf::scan::REPLACED;
use crate::schema::protobuf::types::{Kind, MessageType};
use crate::schema::protobuf::wire::Raw;
use crate::schema::value::utf8;

impl<'a, S: Sink> Decoder<'a, '_, S> {
    #[inline(never)]
    pub(super) fn map(&mut self, pair: &'a MessageType, run: Run) -> Decoding {
        if run.len() > 1 {
            self.mark_replaced(pair, run.clone())?;
        }
        self.sink.begin_map();
        for at in run {
            if self.entries[at].field == REPLACED {
                self.leftovers(at..at + 1, false);
            } else {
                self.entries[at].raw.report(self.bytes, self.sink);
                self.inside(pair, at..at + 1, |this, all| this.pair(pair, all))?;
            }
        }
        self.sink.end_map();
        Ok(())
    }

    /// Of entries with the same key, the last counts.
    fn mark_replaced(&mut self, pair: &MessageType, run: Run) -> Decoding {
        let mut keys = Vec::with_capacity(run.len());
        for at in run {
            let key = self.inside(pair, at..at + 1, |this, mut all| {
                let run = this.take_run(&mut all, 0);
                Ok(this.entries[run].last().map_or(Raw::absent(0, 0), |entry| entry.raw))
            })?;
            keys.push((self.key(pair.fields[0].kind, &key)?, at));
        }
        keys.sort_unstable();
        for neighbours in keys.windows(2).filter(|two| two[0].0 == two[1].0) {
            self.entries[neighbours[0].1].field = REPLACED;
        }
        Ok(())
    }

    fn key(&self, kind: Kind, raw: &Raw) -> Decoding<Cow<'a, str>> {
        let bytes = &self.bytes[raw.span()];
        Ok(match kind {
            Kind::String { is_checked: true } => utf8(bytes, raw.span().start)?.into(),
            Kind::String { .. } | Kind::Bytes => String::from_utf8_lossy(bytes),
            Kind::Bool => if raw.bits == 0 { "false" } else { "true" }.into(),
            Kind::Uint64 => raw.bits.to_string().into(),
            _ => signed(kind, raw.bits).to_string().into(),
        })
    }

    fn pair(&mut self, pair: &MessageType, mut rest: Run) -> Decoding {
        let (keys, values) = (self.take_run(&mut rest, 0), self.take_run(&mut rest, 1));
        if !rest.is_empty() {
            self.leftovers(rest, false);
        }
        let raw = self.last(pair.fields[0].kind, keys);
        let key = self.key(pair.fields[0].kind, &raw)?;
        self.sink.key(&key, raw.span());
        raw.report(self.bytes, self.sink);
        self.outlined(&pair.fields[1], values).map_err(|error| error.within(Step::Key(&key)))
    }
}
