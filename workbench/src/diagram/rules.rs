//! A protocol as a sequence diagram: a frame for each rule, with its guard and its moves.

use anml_elaborate::statechart::Form;
use anml_kernel::Program;
use indexmap::IndexMap;

use super::lanes::Lanes;
use super::{Event, Frame, MAX_NODES, Sequence, Subject, TooLarge};

impl Subject<'_> {
    pub fn sequence(&self) -> Result<Sequence, TooLarge> {
        let actions = || self.protocol.moves().iter().map(|made| made.action);
        let lanes = Lanes::new(self, actions(), 0);
        // By form: the moves that look different on these lanes.
        let mut forms: Vec<IndexMap<String, Program>> = vec![IndexMap::new(); self.statechart.forms.len()];
        for (made, action) in (0..).zip(actions()) {
            let envelope = self.parties.envelope(action);
            let look = format!("{:?}", lanes.event(&envelope, vec![envelope.name.to_owned()]));
            forms[self.statechart.instance_of(made).form].entry(look).or_insert(action);
        }
        let mut frames: IndexMap<(usize, &str), Vec<Vec<Event>>> = IndexMap::new();
        for (Form { rule, guard, program, effect }, moves) in self.statechart.forms.iter().zip(forms) {
            let is_choice = !program.contains(';');
            let event = |(at, &action): (usize, &Program)| {
                let envelope = self.parties.envelope(action);
                // What is written has the variables, where an action has one value of each.
                let is_general =
                    moves.len() == 1 && (lanes.hides_parties(&envelope) || !envelope.content.is_empty());
                let mut lines: Vec<String> =
                    vec![if is_general { program.clone() } else { self.caption(action) }];
                let is_last = is_choice || at + 1 == moves.len();
                lines.extend((is_last && effect != "true").then(|| format!("/ {effect}")));
                lanes.event(&envelope, lines)
            };
            let events = moves.values().enumerate().map(event);
            let options: &mut Vec<Vec<Event>> = frames.entry((*rule, guard)).or_default();
            if is_choice {
                options.extend(events.map(|event| vec![event]));
            } else {
                options.push(events.collect());
            }
        }
        let mut events: Vec<Event> = Vec::new();
        for ((_, guard), options) in frames.into_iter().filter(|frame| !frame.1.is_empty()) {
            let frame: Frame = if options.len() > 1 { Frame::Alternatives } else { Frame::Optional };
            events.push(Event::Begin(frame, guard.to_owned()));
            events.extend(options.join(&Event::Or));
            events.push(Event::End);
        }
        if events.len() > 3 * MAX_NODES || lanes.names.len() > MAX_NODES {
            return Err(TooLarge::Graph);
        }
        Ok(Sequence { lanes: lanes.names, events })
    }
}
