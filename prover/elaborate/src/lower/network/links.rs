//! Which `network` line each channel goes by.

use anml_kernel::{Program, Symbol};
use anml_syntax::Span;
use rustc_hash::FxHashSet;

use crate::fault::{Elaborated, fail};
use crate::ground::grounder::Grounder;
use crate::network::Link;
use crate::print::print_program;
use crate::typed::expressions::DataId;

struct Line {
    link: Link,
    /// The senders and the receivers that it is about. A missing end stands for all.
    ends: [Option<FxHashSet<Symbol>>; 2],
    span: Span,
}

impl Line {
    fn covers(&self, ends: [Symbol; 2]) -> bool {
        self.ends.iter().zip(ends).all(|(agents, end)| agents.as_ref().is_none_or(|it| it.contains(&end)))
    }

    fn is_general(&self) -> bool {
        self.ends == [None, None]
    }
}

pub(super) struct Links(Vec<Line>);

impl Links {
    pub(super) fn read(grounder: &mut Grounder<'_>) -> Elaborated<Self> {
        let mut lines: Vec<Line> = Vec::new();
        for written in &grounder.theory.network {
            let capacity: Option<usize> = written.capacity.map(|id| grounder.capacity(id)).transpose()?;
            // A group may also act as one agent.
            let mut end = |id: Option<DataId>| -> Elaborated<Option<FxHashSet<Symbol>>> {
                id.map(|id| Ok(grounder.names(id)?.into_iter().chain([grounder.name(id)?]).collect()))
                    .transpose()
            };
            let ends: [Option<FxHashSet<Symbol>>; 2] = [end(written.from)?, end(written.to)?];
            lines.push(Line { link: Link { capacity, ..written.link }, ends, span: written.span });
        }
        Ok(Self(lines))
    }

    /// A line with `from` or `to` goes before one with neither. `message` is one that takes the channel.
    pub(super) fn between(
        &self,
        grounder: &Grounder<'_>,
        ends: [Symbol; 2],
        message: Program,
    ) -> Elaborated<Link> {
        let covering = || self.0.iter().filter(|line| line.covers(ends));
        let is_set_apart: bool = covering().any(|line| !line.is_general());
        let mut lines = covering().filter(|line| line.is_general() != is_set_apart);
        let terms = &grounder.vocabulary.terms;
        let channel = || format!("the channel from `{}` to `{}`", terms.name(ends[0]), terms.name(ends[1]));
        let Some(first) = lines.next() else {
            let message =
                format!("no line is about {}, which `{}` takes", channel(), print_program(terms, message));
            return fail(self.0[0].span, message, "add one for all the rest, such as `network fifo`");
        };
        match lines.find(|line| line.link != first.link) {
            None => Ok(first.link),
            Some(other) => fail(
                other.span,
                format!(
                    "this and the line at {} differ on {}",
                    grounder.sources.place(first.span),
                    channel()
                ),
                "keep one line for each channel; only a line with `from` or `to` sets some apart from the rest",
            ),
        }
    }
}
