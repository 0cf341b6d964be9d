//! A place/transition net in the Petri Net Markup Language, ISO/IEC 15909-2.

use crate::diagram::Net;
use crate::report::markup::xml;

fn named(name: &str) -> String {
    format!("<name><text>{}</text></name>", xml(name))
}

/// Editors need positions; places stand in one column and transitions in another.
fn placed(x: usize, row: usize) -> String {
    format!("<graphics><position x=\"{x}\" y=\"{}\"/></graphics>", 60 * (row + 1))
}

pub fn write(title: &str, net: &Net) -> String {
    let mut lines: Vec<String> = Vec::new();
    for (index, place) in net.places.iter().enumerate() {
        let marking: &str =
            if place.is_marked { "<initialMarking><text>1</text></initialMarking>" } else { "" };
        lines.push(format!(
            "<place id=\"p{index}\">{}{}{marking}</place>",
            named(&place.name),
            placed(100, index)
        ));
    }
    for (index, transition) in net.transitions.iter().enumerate() {
        lines.push(format!(
            "<transition id=\"t{index}\">{}{}</transition>",
            named(&transition.name),
            placed(600, index)
        ));
    }
    let arc =
        |from: String, to: String| format!("<arc id=\"{from}-{to}\" source=\"{from}\" target=\"{to}\"/>");
    for (index, transition) in net.transitions.iter().enumerate() {
        lines.extend(transition.inputs.iter().map(|place| arc(format!("p{place}"), format!("t{index}"))));
        lines.extend(transition.outputs.iter().map(|place| arc(format!("t{index}"), format!("p{place}"))));
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<pnml xmlns=\"http://www.pnml.org/version-2009/grammar/pnml\">\n  \
         <net id=\"net\" type=\"http://www.pnml.org/version-2009/grammar/ptnet\">\n    {}\n    <page id=\"page\">\n      \
         {}\n    </page>\n  </net>\n</pnml>\n",
        named(title),
        lines.join("\n      ")
    )
}
