use super::{
    Level, Rule, RuleContext, Signature,
    example::{Example, Given},
    rule::{Api, Evidence, Reporter},
};

const REQUEST: &str = r#"{"messages": [{"role": "user", "content": "Hello."}]}"#;

pub static RULE: Rule = Rule {
    name: "already-signed",
    default: Level::Deny,
    finds: "The client has signed the request with AWS credentials",
    remedy: "Pass skip_auth=True to the client (skipAuth in TypeScript) and let the gateway sign, with \
        upstream.sigv4_region. Or use an API key.",
    explanation: "An AWS signature (SigV4) covers the host, the headers and the body. The gateway changes \
        the host, and a repair changes the body, so a client's signature does not hold. A gateway that \
        signs could replace it, but the request would then run with other permissions than its sender \
        chose. At `warn`, and so in observe mode, it does. This rule alone applies on every route. Unsure: \
        where the gateway does not sign, and either its upstream is not AWS or the client has signed for \
        the upstream's host.",
    evidence: Evidence::Documented(
        "AWS requires the host in every signature, and answers a mismatch with a 403.",
    ),
    api: Api::Forbids,
    failing: Example::given(Given::Signed, REQUEST),
    passing: Example::new(REQUEST),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let Some(signature) = context.signature else { return };
    let problem = match signature {
        Signature::Replaced => {
            "The request is signed already. That signature cannot pass, since it covers the gateway's host, and \
             the gateway's own would run the request under another AWS identity"
        }
        Signature::Broken => {
            "The request is signed already. The signature covers the gateway's host, so AWS would refuse it"
        }
        Signature::Forwarded => {
            "The request is signed already. The signature covers the host, the headers and the body, so AWS \
             refuses it once the gateway has changed any of them"
        }
    };
    report.add_unsure_if(matches!(signature, Signature::Forwarded), context.request.root, problem);
}
