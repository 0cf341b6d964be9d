//! Checks the arguments of `survives-delay` and its halves.

use super::checker::{Call, Checker, Head};
use crate::fault::{Elaborated, fail};
use crate::network::Order;
use crate::typed::expressions::{AboutRuns, DataId, DelayProperty};

impl<'t> Checker<'_, 't> {
    pub(super) fn delay(&mut self, property: DelayProperty, call: &Call<'t>) -> Elaborated<AboutRuns> {
        let (mut order, mut capacity): (Option<Order>, Option<DataId>) = (None, None);
        let help =
            format!("give it a capacity, the word `unordered`, or both: `{}(unordered, 2)`", call.name.text);
        for argument in call.arguments.iter().map(|&id| call.site.at(id)) {
            let is_repeated: bool = self.with_head(argument, |this, head| match head {
                Head::Call(word) if !this.is_data(&head) => match Order::named(&word.name.text) {
                    Some(named) if word.arguments.is_empty() => Ok(order.replace(named).is_some()),
                    _ => fail(word.name.span, format!("`{}` cannot stand here", word.name.text), &help),
                },
                _ => Ok(capacity.replace(this.number(argument)?).is_some()),
            })?;
            if is_repeated {
                return fail(self.span(argument), "an earlier argument says that already", help);
            }
        }
        Ok(AboutRuns::OfDelay(property, order.unwrap_or(Order::Fifo), capacity))
    }
}
