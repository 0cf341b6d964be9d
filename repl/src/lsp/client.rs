//! What an editor says of itself when it begins a session.

use gen_lsp_types::SymbolKind;
use serde_json::{Value, json};

/// Every client knows the kinds of symbol up to this number.
const LAST_BASIC_KIND: u64 = 18;

pub struct Client {
    pub process_id: Option<i32>,
    pub shows_markdown: bool,
    pub takes_nested_symbols: bool,
    /// A client that lists the kinds of symbol that it knows also copes with any other.
    takes_any_symbol_kind: bool,
}

impl Client {
    /// Reads the parameters of `initialize`. What they do not state, the client cannot do.
    pub fn new(params: &Value) -> Self {
        let of_documents: &Value = &params["capabilities"]["textDocument"];
        let mut formats = of_documents["hover"]["contentFormat"].as_array().into_iter().flatten();
        Self {
            process_id: params["processId"]
                .as_i64()
                .and_then(|id| i32::try_from(id).ok())
                .filter(|&id| id > 0),
            // They are in the order of its preference.
            shows_markdown: formats
                .find(|&it| it == "markdown" || it == "plaintext")
                .is_some_and(|it| it == "markdown"),
            takes_nested_symbols: of_documents["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            takes_any_symbol_kind: of_documents["documentSymbol"]["symbolKind"]["valueSet"].is_array(),
        }
    }

    /// Returns `kind`, or else one that the client knows.
    pub fn symbol_kind(&self, kind: SymbolKind) -> SymbolKind {
        let is_basic: bool = json!(kind).as_u64().is_some_and(|number| number <= LAST_BASIC_KIND);
        if is_basic || self.takes_any_symbol_kind { kind } else { SymbolKind::Variable }
    }

    /// Tells whether the editor's process has ended. Other systems show that only by closing the input.
    pub fn is_gone(&self) -> bool {
        #[cfg(unix)]
        if let Some(id) = self.process_id {
            return nix::sys::signal::kill(nix::unistd::Pid::from_raw(id), None)
                == Err(nix::errno::Errno::ESRCH);
        }
        false
    }
}
