//! Scribble's global protocols.

mod decisions;
mod modules;
mod parser;
mod unfold;

use anml_elaborate::BadInput;
use anml_syntax::{Diagnostic, FileId, Sources, Span};

use super::draft::Draft;
use super::names::Names;
use super::request::Request;
use super::selection::{Candidate, select};
use super::{claims, flow};
use modules::{Found, Modules};
use parser::{Module, Protocol, Statement, visit};

pub(super) fn translate<'a>(
    sources: &'a mut Sources,
    file: FileId,
    request: &Request<'_>,
) -> Result<Draft<'a>, BadInput> {
    let modules = Modules::load(sources, file, request.options.files)?;
    let module: &Module = modules.main();
    if module.protocols.is_empty() {
        let help: &str = "one starts with `global protocol`";
        return Err(Diagnostic::new(Span::new(file, 0..0), "this file has no protocol", help).into());
    }
    let candidates: Vec<Candidate<'_>> = module.protocols.iter().map(|it| candidate(&modules, it)).collect();
    let protocol: &Protocol = &module.protocols[select(&candidates, request.protocol)?];
    let (mut flow, choices) = unfold::unfold(&modules, Found { module, protocol })?;
    decisions::add_decisions(&mut flow, &choices);
    let mut names = Names::new();
    protocol.roles.iter().for_each(|role| _ = names.agent(&role.text));
    let title: &str = &protocol.name.text;
    let mut draft = Draft::new(sources, protocol.name.span, &format!("The Scribble protocol {title}"));
    flow::write(&flow, &format!("{title}-session"), &[], &mut names, &mut draft)?;
    claims::add_roles_agree(&mut draft, request)?;
    Ok(draft)
}

fn candidate<'a>(modules: &'a Modules, protocol: &'a Protocol) -> Candidate<'a> {
    let main: &Module = modules.main();
    let mut parts: Vec<usize> = Vec::new();
    visit(&protocol.body, &mut |statement| {
        if let Statement::Do(call) = statement
            && let Ok(callee) = modules.find(main, &call.protocol)
        {
            parts.extend(main.protocols.iter().position(|it| it.name == callee.protocol.name));
        }
    });
    let Protocol { name, is_auxiliary, body, .. } = protocol;
    Candidate { name: &name.text, span: name.span, parts, is_minor: *is_auxiliary || body.is_empty() }
}
