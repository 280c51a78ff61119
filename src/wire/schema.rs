//! Finds `$ref` cycles in a JSON Schema, in time linear in the schema and without recursion.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use percent_encoding::percent_decode;

use super::json::{Kind, Node};

/// The deepest nesting that the gateway judges in a programmatic tool's schema.
pub const MAX_LEVELS: usize = 128;

pub struct Cycle<'a> {
    /// The `$ref` values along the cycle, in the order followed. Never empty.
    pub references: Vec<Node<'a>>,
    /// Why the API might accept it all the same.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Unreachable,
    /// It runs through an `$anchor`, or a nested `$id` that may change what `#` means.
    Indirect,
}

pub fn find_cycle(root: Node<'_>) -> Option<Cycle<'_>> {
    if !root.mentions("$ref") {
        return None;
    }
    let mut graph = Graph::new(root);
    if let Some(cycle) = graph.cycle_from(vec![root]) {
        return Some(cycle);
    }

    let everywhere = graph.learn_anchors();
    let doubtful = |doubt| move |cycle| Cycle { doubt: Some(doubt), ..cycle };
    if !graph.anchors.is_empty()
        && let Some(cycle) = graph.cycle_from(vec![root])
    {
        return Some(doubtful(Doubt::Indirect)(cycle));
    }
    graph.cycle_from(everywhere).map(doubtful(Doubt::Unreachable))
}

/// Pushes the schemas that a member applies. All else, such as `const`, `default`, `enum` and
/// `examples`, is data.
fn push_applied<'a>(member: Node<'a>, schemas: &mut Vec<Node<'a>>) {
    match &*member.key() {
        b"properties" | b"patternProperties" | b"dependentSchemas" | b"dependencies" => {
            schemas.extend(member.distinct_members().into_iter().filter(has_keywords));
        }
        b"allOf" | b"anyOf" | b"oneOf" | b"prefixItems" | b"items" if member.kind() == Kind::Array => {
            schemas.extend(member.items().filter(has_keywords));
        }
        b"items"
        | b"additionalItems"
        | b"unevaluatedItems"
        | b"contains"
        | b"additionalProperties"
        | b"unevaluatedProperties"
        | b"propertyNames"
        | b"not"
        | b"if"
        | b"then"
        | b"else"
        | b"contentSchema" => schemas.push(member),
        _ => {}
    }
}

fn has_keywords(schema: &Node) -> bool {
    schema.members().next().is_some()
}

struct Graph<'a> {
    root: Node<'a>,
    anchors: HashMap<Cow<'a, [u8]>, Node<'a>>,
    /// The children of each container that a pointer has passed, an object's by key, so that no look-up
    /// is a scan.
    children: HashMap<u32, Vec<Node<'a>>>,
}

/// A schema on the path being walked.
struct Visit<'a> {
    schema: Node<'a>,
    /// Its `$ref`, until that is followed.
    reference: Option<Node<'a>>,
    /// Its `$ref`, while the path goes through it.
    following: Option<Node<'a>>,
    /// Where its own subschemas start in the shared list of those not yet visited.
    waiting_from: usize,
}

#[derive(Clone, Copy)]
enum VisitState {
    Unseen,
    OnPath,
    Done,
}

impl<'a> Graph<'a> {
    fn new(root: Node<'a>) -> Self {
        Self { root, anchors: HashMap::new(), children: HashMap::new() }
    }

    /// Notes every `$anchor`, and returns every schema, definitions included.
    fn learn_anchors(&mut self) -> Vec<Node<'a>> {
        let mut schemas = vec![self.root];
        let mut next = 0;
        while let Some(&schema) = schemas.get(next) {
            for member in schema.distinct_members() {
                match &*member.key() {
                    b"$defs" | b"definitions" => {
                        schemas.extend(member.distinct_members().into_iter().filter(has_keywords))
                    }
                    b"$anchor" => self.anchors.extend(member.bytes().map(|name| (name, schema))),
                    _ => push_applied(member, &mut schemas),
                }
            }
            next += 1;
        }
        schemas
    }

    fn cycle_from(&mut self, mut waiting: Vec<Node<'a>>) -> Option<Cycle<'a>> {
        let mut states = vec![VisitState::Unseen; self.root.values()];
        let first_id = self.root.id();
        let slot = |schema: Node| (schema.id() - first_id) as usize;
        let mut path: Vec<Visit> = Vec::new();
        waiting.reverse();
        loop {
            let next = match path.last_mut() {
                None => Some(waiting.pop()?),
                Some(visit) => {
                    visit.following = visit.reference.take();
                    if let Some(reference) = visit.following {
                        self.resolve(reference)
                    } else if waiting.len() > visit.waiting_from {
                        waiting.pop()
                    } else {
                        states[slot(visit.schema)] = VisitState::Done;
                        path.pop();
                        None
                    }
                }
            };
            let Some(schema) = next else { continue };
            match states[slot(schema)] {
                VisitState::Done => {}
                VisitState::OnPath => {
                    let start = path.iter().rposition(|visit| visit.schema.id() == schema.id())?;
                    return Some(self.describe(&path, start));
                }
                VisitState::Unseen => {
                    states[slot(schema)] = VisitState::OnPath;
                    let waiting_from = waiting.len();
                    for member in schema.distinct_members() {
                        push_applied(member, &mut waiting);
                    }
                    waiting[waiting_from..].reverse();
                    path.push(Visit { schema, reference: schema.get("$ref"), following: None, waiting_from });
                }
            }
        }
    }

    fn describe(&self, path: &[Visit<'a>], start: usize) -> Cycle<'a> {
        let rebased = (path.iter().map(|visit| visit.schema))
            .any(|schema| schema.id() != self.root.id() && schema.get("$id").is_some());
        Cycle {
            references: path[start..].iter().filter_map(|visit| visit.following).collect(),
            doubt: rebased.then_some(Doubt::Indirect),
        }
    }

    /// The target of a reference within this schema. One to another document leads nowhere.
    fn resolve(&mut self, reference: Node) -> Option<Node<'a>> {
        let reference = reference.bytes()?;
        let fragment: Cow<[u8]> = percent_decode(reference.strip_prefix(b"#")?).into();
        let pointer = match &*fragment {
            [] => return Some(self.root),
            [b'/', pointer @ ..] => String::from_utf8_lossy(pointer),
            anchor => return self.anchors.get(anchor).copied(),
        };
        pointer.split('/').try_fold(self.root, |parent, segment| {
            let children = self.children.entry(parent.id()).or_insert_with(|| {
                let mut children: Vec<_> = parent.members().chain(parent.items()).collect();
                children.sort_unstable_by_key(|child| (child.key(), child.id()));
                children
            });
            if parent.kind() == Kind::Array {
                let position =
                    segment.parse::<usize>().ok().filter(|position| position.to_string() == segment);
                return children.get(position?).copied();
            }
            let key = match segment.contains('~') {
                true => Cow::Owned(segment.replace("~1", "/").replace("~0", "~")),
                false => Cow::Borrowed(segment),
            };
            let up_to_key = children.partition_point(|child| *child.key() <= *key.as_bytes());
            children[..up_to_key].last().copied().filter(|child| *child.key() == *key.as_bytes())
        })
    }
}
