//! What MCP's methods and capabilities are called in the theory `mcp`.

use anml_syntax::log::{Json, Rpc};

use crate::monitor::wire::rules::Side;

const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";

/// Each capability, with where a side's declaration has it.
const CAPABILITIES: [(&str, &str); 14] = [
    ("tools", "tools"),
    ("prompts", "prompts"),
    ("resources", "resources"),
    ("resource-updates", "resources.subscribe"),
    ("logging", "logging"),
    ("completions", "completions"),
    ("sampling", "sampling"),
    ("elicitation", "elicitation"),
    ("roots", "roots"),
    ("tasks", "tasks"),
    ("task-list", "tasks.list"),
    ("task-cancel", "tasks.cancel"),
    ("task-calls", "tasks.requests.tools.call"),
    ("task-calls", "tasks.requests.sampling"),
];

/// Each kind of notification that a subscription may ask for: its word, its key in the filter, and its method.
const NOTICES: [[&str; 3]; 4] = [
    ["tools", "toolsListChanged", "notifications/tools/list_changed"],
    ["prompts", "promptsListChanged", "notifications/prompts/list_changed"],
    ["resources", "resourcesListChanged", "notifications/resources/list_changed"],
    ["resource-updates", "resourceSubscriptions", "notifications/resources/updated"],
];

pub(super) const STATUSES: [&str; 5] = ["working", "input_required", "completed", "failed", "cancelled"];

fn is_on(flag: Json<'_>) -> bool {
    flag.is_given() && flag.boolean() != Some(false) && !(flag.is_list() && flag.members().next().is_none())
}

/// Lists the capabilities that one half of the handshake declares.
pub(super) fn declared(body: Json<'_>) -> impl Iterator<Item = &'static str> {
    let capabilities: Json<'_> = body.get("capabilities");
    let listed = CAPABILITIES.iter().filter(move |it| is_on(capabilities.follow(it.1))).map(|it| it.0);
    // The first version had completions without a capability.
    let implied: [(bool, &str); 2] = [
        (body.get("protocolVersion").text() == Some("2024-11-05"), "completions"),
        (is_on(capabilities.follow("tasks.requests.elicitation")), "task-calls"),
    ];
    listed.chain(implied.into_iter().filter(|it| it.0).map(|it| it.1))
}

/// Returns the capability that the receiver of a request must have.
pub(super) fn capability(method: &str) -> Option<&'static str> {
    Some(match method {
        "tools/list" | "tools/call" => "tools",
        "prompts/list" | "prompts/get" => "prompts",
        "resources/list" | "resources/read" | "resources/templates/list" => "resources",
        "resources/subscribe" | "resources/unsubscribe" => "resource-updates",
        "logging/setLevel" => "logging",
        "completion/complete" => "completions",
        "sampling/createMessage" => "sampling",
        "elicitation/create" => "elicitation",
        "roots/list" => "roots",
        "tasks/get" | "tasks/result" => "tasks",
        "tasks/list" => "task-list",
        "tasks/cancel" => "task-cancel",
        _ => return None,
    })
}

/// Returns the side that sends a method, unless either may.
pub(super) fn usual_sender(rpc: &Rpc<'_>) -> Option<Side> {
    let method: &str = rpc.method?;
    match (method, capability(method)) {
        (_, Some("sampling" | "elicitation" | "roots")) => Some(Side::Server),
        _ if rpc.id.is_present() && is_stateless(rpc) => Some(Side::Client),
        (_, Some("tasks" | "task-list" | "task-cancel")) => None,
        (_, Some(_))
        | ("initialize" | "notifications/initialized" | "notifications/roots/list_changed", _) => {
            Some(Side::Client)
        }
        ("notifications/message" | "notifications/subscriptions/acknowledged", _) => Some(Side::Server),
        _ => notice(method).map(|_| Side::Server),
    }
}

/// Tells whether a request names its version, as all do in 2026.
pub(super) fn is_stateless(rpc: &Rpc<'_>) -> bool {
    rpc.params.get("_meta").get(META_VERSION).is_given()
}

/// Returns the argument of the move `ask`.
pub(super) fn kind(method: &str, asks_for_task: bool) -> &'static str {
    match method {
        "initialize" => "handshake",
        "subscriptions/listen" => "subscription",
        _ if asks_for_task => "task-call",
        "tools/call" | "prompts/get" | "resources/read" => "promptable",
        _ => "plain",
    }
}

pub(super) fn notice(method: &str) -> Option<&'static str> {
    NOTICES.iter().find(|notice| notice[2] == method).map(|notice| notice[0])
}

/// Lists the kinds that the filter of a subscription asks for.
pub(super) fn wanted(filter: Json<'_>) -> impl Iterator<Item = &'static str> {
    let word =
        |key: &str| NOTICES.iter().find(|notice| notice[1] == key).map_or("extensions", |notice| notice[0]);
    filter.members().filter(|member| is_on(member.1)).map(move |member| word(member.0))
}

/// Tells whether a result looks like one for this method. That only puts one reading before another.
pub(super) fn suits(method: &str, result: Json<'_>) -> bool {
    let mark: &str = match method {
        "ping" => return result.members().all(|member| matches!(member.0, "_meta" | "resultType")),
        _ if result.get("task").is_given() => return true,
        "initialize" => "protocolVersion",
        "elicitation/create" => "action",
        "sampling/createMessage" => "role",
        "roots/list" => "roots",
        "tasks/get" | "tasks/cancel" => "status",
        "tasks/list" => "tasks",
        _ => return true,
    };
    result.get(mark).is_given()
}
