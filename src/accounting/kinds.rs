//! The fixed values that classify an exchange, or a failure to begin one. They are also label values and log fields.

use crate::wire::Terms;

/// Defines an enum with a name for each value, and a list of all of them.
macro_rules! named_values {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: [Self; [$($text),*].len()] = [$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }
    };
}
pub(super) use named_values;

named_values! {
    /// A path may hold ids or secrets, so only its kind is kept.
    RouteKind {
        Messages = "messages",
        CountTokens = "count_tokens",
        Batches = "batches",
        Files = "files",
        Other = "other",
    }
}

named_values! {
    Outcome {
        Ok = "ok",
        /// The API answered with an error status.
        ApiError = "api_error",
        /// The API sent an `error` event in a stream that began with 200.
        StreamError = "stream_error",
        /// A rule denied the request.
        Refused = "refused",
        /// The request was past a limit, or the client did not deliver it.
        Rejected = "rejected",
        /// The API could not be reached, or did not answer.
        UpstreamFailed = "upstream_failed",
        /// The response broke off.
        Cut = "cut",
        /// The client left first.
        Cancelled = "cancelled",
        /// A layer panicked, or the layers are in an order that cannot work.
        InternalError = "internal_error",
    }
}

impl Outcome {
    /// `None` for a record that is no exchange.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|outcome| outcome.as_str() == name)
    }

    /// Whether the gateway itself turned the request away.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Refused | Self::Rejected)
    }

    /// Whether the client got an error or a broken response, other than a refusal by the gateway.
    pub fn is_failure(self) -> bool {
        !self.is_refusal() && !matches!(self, Self::Ok | Self::Cancelled)
    }
}

named_values! {
    /// Why a request or a response passed unread.
    Uninspected {
        RequestMalformed = "request_malformed",
        RequestEncoding = "request_encoding",
        RequestTooLarge = "request_too_large",
        RequestTooComplex = "request_too_complex",
        RequestSlow = "request_slow",
        RequestNoRoom = "request_no_room",
        ResponseMalformed = "response_malformed",
        ResponseEncoding = "response_encoding",
        ResponseTooLarge = "response_too_large",
        Panic = "panic",
        LayerOrder = "layer_order",
    }
}

named_values! {
    /// Why the bill lacks a request that may have cost money.
    Unmetered {
        ChatCompletions = "chat_completions",
        Batch = "batch",
        /// Another route that runs a model, such as a managed agent's session.
        OtherRoute = "other_route",
        /// The API accepted a Messages request, but some or all of its usage could not be read.
        ResponseUnread = "response_unread",
        /// A Messages request was sent, but the client left or the connection failed before any answer.
        NoResponse = "no_response",
    }
}

named_values! {
    /// Why usage is not on the caller's bill. Its value is given without the caller's discount.
    SeparateBilling {
        /// The request's `billing_policy` named a customer.
        Customer = "customer",
        /// It drew on capacity that is paid for in advance.
        PriorityTier = "priority_tier",
    }
}

impl SeparateBilling {
    pub fn of(terms: Terms) -> Option<Self> {
        Self::ALL
            .into_iter()
            .zip([terms.customer, terms.priority_tier])
            .find_map(|(this, applies)| applies.then_some(this))
    }
}

named_values! {
    /// How a request's tools may be called, for comparing cohorts.
    Calling {
        Programmatic = "programmatic",
        Direct = "direct",
        None = "none",
        /// The request was not read, or continues a thread whose tools are not known.
        Unknown = "unknown",
    }
}

named_values! {
    /// Why code is still paused.
    WaitCause {
        /// Not all results have come: the tool is slow, or the client has stopped.
        NoResults = "no_results",
        /// They came, and a rule refused their request.
        Refused = "refused",
        /// They were forwarded, but the API answered with an error, or the exchange broke off.
        NotAccepted = "not_accepted",
    }
}

named_values! {
    HandshakeFailure {
        /// The client did not speak TLS.
        PlainHttp = "plain_http",
        NoCertificate = "no_certificate",
        BadCertificate = "bad_certificate",
        /// The client refused, most often the gateway's certificate.
        Alert = "alert",
        Timeout = "timeout",
        Other = "other",
    }
}
