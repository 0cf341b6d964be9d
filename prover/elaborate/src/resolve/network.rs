//! Checks the `network` and `drops` lines.

use anml_syntax::tree::{self, ExprId, Trait};
use anml_syntax::{Span, nearest};

use crate::fault::{Elaborated, fail};
use crate::network::{Link, Order};
use crate::sorts::EventPlace;
use crate::sorts::checker::{BoundSort, Checker, Closure, Env};
use crate::typed::declarations::{DropsLine, NetworkLine};
use crate::typed::expressions::{DataId, DataSort};

const FORM: &str = "write `fifo` or `unordered`, and then any of `lossy`, `duplicating` and `capacity 3`";
const WORDS: [&str; 5] = ["fifo", "unordered", "lossy", "duplicating", "capacity"];

pub(super) fn check_network(
    checker: &mut Checker<'_, '_>,
    written: &tree::Network,
    span: Span,
) -> Elaborated<NetworkLine> {
    let (mut order, mut capacity): (Option<Order>, Option<DataId>) = (None, None);
    let (mut is_lossy, mut is_duplicating): (bool, bool) = (false, false);
    for written in &written.traits {
        match *written {
            Trait::Capacity(id) => {
                if capacity.replace(checker.number(Closure::closed(id))?).is_some() {
                    return fail(
                        checker.span(Closure::closed(id)),
                        "this line has two capacities",
                        "keep one",
                    );
                }
            }
            Trait::Word(ref word) => match (&*word.text, Order::named(&word.text)) {
                (_, Some(named)) if *order.get_or_insert(named) == named => {}
                (_, Some(_)) => {
                    return fail(word.span, "a channel is `fifo` or `unordered`, not both", "keep one");
                }
                ("lossy", _) => is_lossy = true,
                ("duplicating", _) => is_duplicating = true,
                (text, _) => {
                    let help: String =
                        nearest(text, WORDS).map_or(FORM.to_owned(), |it| format!("did you mean `{it}`?"));
                    return fail(word.span, format!("a network cannot be `{text}`"), help);
                }
            },
        }
    }
    let Some(order) = order else {
        return fail(span, "this does not say whether messages keep their order", FORM);
    };
    let mut end = |id: Option<ExprId>| id.map(|id| checker.agents(Closure::closed(id))).transpose();
    let link = Link { order, is_lossy, is_duplicating, capacity: None };
    Ok(NetworkLine { link, capacity, from: end(written.from)?, to: end(written.to)?, span })
}

pub(super) fn check_drops(
    checker: &mut Checker<'_, '_>,
    written: &tree::Drops,
    span: Span,
) -> Elaborated<DropsLine> {
    let agents: DataId = checker.agents(Closure::closed(written.agents))?;
    // The agent takes the first level, whether or not the line gives it a name.
    let env: Env = checker.bind(BoundSort::Data(DataSort::AGENT), None).filter(|_| written.member.is_some());
    let messages = written.messages.iter().map(|&id| checker.event(Closure { id, env }, EventPlace::Dropped));
    Ok(DropsLine {
        agents,
        messages: messages.collect::<Elaborated<_>>()?,
        guard: written.guard.map(|id| checker.formula(Closure { id, env })).transpose()?,
        span,
    })
}
