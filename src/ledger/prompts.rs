//! The latest prompt of each conversation and of each app, as digests. Those are keyed with a secret of this
//! process, so they stay in its memory.

use std::sync::{Arc, Weak};

use jiff::{SignedDuration, Timestamp};
use smallvec::SmallVec;

use super::{
    Ledger, Scope,
    key::Key,
    table::{SharedWeight, TableEntry},
};
use crate::{
    accounting::{Comparison, Earlier, PromptUsage, SentPrompt},
    wire::{
        Lifetime, Request, Thread,
        prompt::{HeadChange, Prompt, digest},
    },
};

/// A person may come back to a conversation the next morning.
const RETENTION: SignedDuration = SignedDuration::from_hours(24);

/// Several keys lead to one, so it counts towards its table's size by itself.
pub(super) struct KeptPrompt {
    sent: SentPrompt,
    /// The keys that are its own, as against those that a later prompt takes over.
    own_keys: [Option<Key>; 2],
    /// The prompt that it only adds to. That stays until this one is continued, since this may be a side request.
    parent: Weak<KeptPrompt>,
    /// Shared by the prompts that share the head.
    head_weight: Arc<SharedWeight>,
    _weight: SharedWeight,
}

impl TableEntry for Arc<KeptPrompt> {
    fn kept_until(&self) -> Timestamp {
        self.sent.started_at + RETENTION
    }

    fn heap_bytes(&self) -> usize {
        0
    }
}

/// What a prompt is kept under. Each but the first is a digest.
#[derive(Clone, Copy, Hash)]
enum By<'a> {
    /// The id of its response, on a thread.
    Response(&'a str),
    /// All of it, which the next request repeats unless something has changed.
    Content(u64),
    Conversation(u64),
    /// The last block that the assistant had written, which outlasts a change to anything before it.
    LastWritten(u64),
    /// Its model, and its head as written.
    Head(u64, u64),
    /// Its model, and an end of its system prompt.
    End(u64, u64),
    Model(u64),
}

/// One app under one credential. Another credential may be of another workspace, which has its own cache.
#[derive(Clone, Copy)]
struct Owner(Scope, u64);

impl Owner {
    fn key(self, by: By) -> Key {
        Key::of_digest(self.0, digest((self.1, by)))
    }
}

/// A prompt that is on its way to the API.
#[derive(Clone)]
pub struct PendingPrompt {
    pub comparison: Comparison,
    /// How its tools or system prompt differ from those under which its last turn was written.
    pub signed_change: Option<HeadChange>,
    owner: Owner,
    own_keys: [Option<Key>; 2],
    app_keys: SmallVec<[Key; 4]>,
    previous: Option<Arc<KeptPrompt>>,
    /// It only adds to the previous prompt.
    is_continuation: bool,
    head_weight: Option<Arc<SharedWeight>>,
}

impl PendingPrompt {
    pub fn has_previous(&self) -> bool {
        self.previous.is_some()
    }
}

/// Whose a request is.
#[derive(Clone, Copy)]
pub struct Sender<'a> {
    pub scope: Scope,
    pub app: &'a str,
    pub conversation: Option<&'a str>,
}

impl Ledger {
    /// `added` is the `cache_control` that the gateway adds. `None` for a prompt that is too large to compare, or that
    /// continues a thread which this replica has not seen.
    pub fn compare_prompt(
        &self,
        request: &Request,
        added: Option<Lifetime>,
        sender: Sender,
        now: Timestamp,
    ) -> Option<Box<PendingPrompt>> {
        let owner = Owner(sender.scope, digest(sender.app));
        let find = |by| self.prompts.get(owner.key(by), now);
        let mut same_head = None;
        let prompt = Prompt::read(request, added, |model, head| {
            same_head = find(By::Head(model, head));
            same_head.as_ref().map(|kept| kept.sent.head.clone())
        })?;

        if let Thread::Continue { previous, .. } = &request.thread {
            let previous = find(By::Response(previous))?;
            return Some(Box::new(PendingPrompt {
                comparison: Comparison::on_thread(&prompt, &previous.sent, now),
                signed_change: None,
                owner,
                own_keys: [None; 2],
                app_keys: SmallVec::new(),
                is_continuation: true,
                head_weight: Some(previous.head_weight.clone()),
                previous: Some(previous),
            }));
        }

        let (blocks, conversation) = (prompt.blocks.len(), sender.conversation.map(digest));
        let head_weight = same_head.as_ref().map(|kept| kept.head_weight.clone());
        let ends = same_head.is_none().then(|| prompt.head.ends().map(|end| By::End(prompt.model, end)));
        let by_likeness = || ends.into_iter().flatten().chain([By::Model(prompt.model)]);
        let of_app = same_head.or_else(|| {
            by_likeness().filter_map(find).min_by_key(|kept| prompt.head.novelty(&kept.sent.head).bytes)
        });
        let unchanged = prompt.possible_ends().find_map(|end| find(By::Content(prompt.digest_of(end))));
        let is_continuation = unchanged.is_some();
        let previous = unchanged.or_else(|| find_changed(&prompt, conversation, of_app.as_ref(), find));

        let earlier = Earlier {
            previous: previous.as_ref().map(|kept| &kept.sent),
            of_app: of_app.as_ref().map(|kept| &kept.sent),
        };
        let continued = earlier.previous.filter(|previous| previous.is_continued_by(&prompt));
        Some(Box::new(PendingPrompt {
            comparison: Comparison::new(&prompt, earlier, conversation, now),
            signed_change: continued.and_then(|previous| prompt.head.signed_change_from(&previous.head)),
            owner,
            own_keys: [
                Some(By::Content(prompt.digest_of(blocks))),
                prompt.last_written(blocks).map(By::LastWritten),
            ]
            .map(|by| by.map(|by| owner.key(by))),
            app_keys: by_likeness()
                .chain([By::Head(prompt.model, prompt.written_head)])
                .map(|by| owner.key(by))
                .collect(),
            previous,
            is_continuation,
            head_weight,
        }))
    }

    /// Keeps a prompt that the API has accepted. `usage` is `None` if the model did not run, and `response` is the
    /// response's id on a thread.
    pub fn add_prompt(
        &self,
        pending: PendingPrompt,
        usage: Option<PromptUsage>,
        conversation: Option<&str>,
        response: Option<&str>,
        now: Timestamp,
    ) {
        let PendingPrompt {
            comparison,
            owner,
            mut own_keys,
            app_keys,
            previous,
            is_continuation,
            head_weight,
            ..
        } = pending;
        let on_thread = response.map(|id| owner.key(By::Response(id)));
        let put =
            |key, kept: &Arc<KeptPrompt>| _ = self.prompts.update(key, None, now, |_| Some(kept.clone()));
        let Some(usage) = usage else {
            // The cache is as the previous request left it.
            return on_thread.zip(previous).into_iter().for_each(|(key, previous)| put(key, &previous));
        };
        let parent = previous.filter(|_| is_continuation);
        // A first request's prompt may begin other conversations too.
        let is_done_with = |kept: &Arc<KeptPrompt>| kept.own_keys[1].is_some() || on_thread.is_some();
        if let Some(old) = parent.as_ref().and_then(|parent| parent.parent.upgrade()).filter(is_done_with) {
            for &key in old.own_keys.iter().flatten() {
                self.prompts.remove_if(key, |kept| Arc::ptr_eq(kept, &old));
            }
        }

        own_keys[0] = on_thread.or(own_keys[0]);
        let mut sent = comparison.sent;
        (sent.usage, sent.conversation) = (usage, conversation.map(digest));
        let by_conversation = sent.conversation.map(|id| owner.key(By::Conversation(id)));
        let kept = Arc::new(KeptPrompt {
            own_keys,
            parent: parent.as_ref().map(Arc::downgrade).unwrap_or_default(),
            head_weight: head_weight.unwrap_or_else(|| Arc::new(self.prompts.add_shared(sent.head.weight()))),
            _weight: self.prompts.add_shared(size_of::<KeptPrompt>() + size_of::<u32>() * sent.block_count()),
            sent,
        });
        let keys = own_keys.into_iter().flatten().chain(by_conversation).chain(app_keys);
        keys.for_each(|key| put(key, &kept));
    }
}

/// The previous prompt of a conversation in which something has changed since.
fn find_changed<'a>(
    prompt: &Prompt,
    conversation: Option<u64>,
    of_app: Option<&Arc<KeptPrompt>>,
    find: impl Fn(By<'a>) -> Option<Arc<KeptPrompt>>,
) -> Option<Arc<KeptPrompt>> {
    let (blocks, before) = (prompt.blocks.len(), prompt.before_last_turn(prompt.blocks.len())?);
    // The agents of one session share its id, but seldom the length of their history. A thread's is not known.
    let fits = |kept: &Arc<KeptPrompt>| {
        let had = kept.sent.block_count();
        had == 0 || had < blocks && prompt.possible_ends().any(|end| end == had)
    };
    let is_continued = |kept: &Arc<KeptPrompt>| fits(kept) && kept.sent.is_continued_by(prompt);
    // A stock reply can be in any conversation.
    let is_related = |kept: &Arc<KeptPrompt>| kept.sent.has_user_block_of(prompt);
    let candidates = [
        conversation.and_then(|id| find(By::Conversation(id))).filter(fits),
        prompt.last_written(before).and_then(|block| find(By::LastWritten(block))).filter(is_related),
        of_app.cloned().filter(|kept| conversation.is_none() && is_continued(kept)),
    ];
    candidates.into_iter().flatten().min_by_key(|kept| !is_continued(kept))
}
