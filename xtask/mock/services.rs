//! Twelve hosted services. `docs/logins.md` gives users the same lines.

use crate::{Habit, Service};

/// The services, each with its habits.
pub const SERVICES: [Service; 12] = [
    Service {
        name: "GitHub",
        issuer_path: "/login/oauth",
        habits: &[
            Habit::NoRegistration,
            Habit::SecretInForm,
            Habit::ListsNoAuthMethods,
            Habit::FormReply,
            Habit::ErrorStatus(200),
        ],
        oauth: r#""clientId": "app", "clientSecret": "${SECRET}", "tokenAuthMethod": "client_secret_post""#,
    },
    Service {
        name: "Atlassian",
        issuer_path: "/tenant",
        habits: &[Habit::NamesIssuer("https://auth.example")],
        oauth: r#""issuer": "https://auth.example""#,
    },
    Service {
        name: "Notion",
        issuer_path: "",
        habits: &[Habit::PublishesResource(""), Habit::NeedsResource],
        oauth: "",
    },
    Service { name: "Linear", issuer_path: "", habits: &[Habit::NeedsResource], oauth: "" },
    Service {
        name: "Sentry",
        issuer_path: "",
        habits: &[Habit::NeedsResource, Habit::SendsIss],
        oauth: "",
    },
    Service {
        name: "Supabase",
        issuer_path: "",
        habits: &[
            Habit::RegistersWithSecret,
            Habit::SecretInForm,
            Habit::TokenCreated,
            Habit::RejectsPrompt,
            Habit::ErrorStatus(422),
        ],
        oauth: "",
    },
    Service {
        name: "Slack",
        issuer_path: "",
        habits: &[
            Habit::NoRegistration,
            Habit::SecretInForm,
            Habit::NestedToken,
            Habit::ErrorStatus(200),
        ],
        oauth: r#""clientId": "app", "clientSecret": "${SECRET}""#,
    },
    Service {
        name: "Google",
        issuer_path: "",
        habits: &[
            Habit::NoRegistration,
            Habit::SlashAfterIssuer,
            Habit::OpenHandshake,
            Habit::RefreshNeeds("access_type", "offline"),
            Habit::KeepsRefreshToken,
        ],
        oauth: r#""clientId": "app", "clientSecret": "${SECRET}", "authorizeParams": { "access_type": "offline", "prompt": "consent" }"#,
    },
    Service {
        name: "Entra",
        issuer_path: "/common/v2.0",
        habits: &[
            Habit::NoRegistration,
            Habit::OpenIdOnly,
            Habit::ListsNoPkce,
            Habit::NamesIssuer("https://login.example/{tenantid}/v2.0"),
            Habit::RejectsResource,
            Habit::RefreshNeeds("scope", "offline_access"),
            Habit::RenewalNeedsScope,
            Habit::LifeAsText,
        ],
        oauth: r#""clientId": "app", "clientSecret": "${SECRET}", "scopes": ["read"], "issuer": "https://login.example/{tenantid}/v2.0", "resource": false"#,
    },
    Service {
        name: "Cognito",
        issuer_path: "/pool",
        habits: &[
            Habit::NoRegistration,
            Habit::OpenIdOnly,
            Habit::ListsNoPkce,
            Habit::ListsNoAuthMethods,
            Habit::KeepsRefreshToken,
        ],
        oauth: r#""clientId": "app", "clientSecret": "${SECRET}""#,
    },
    Service {
        name: "Auth0",
        issuer_path: "",
        habits: &[
            Habit::SlashAfterIssuer,
            Habit::RefreshNeeds("scope", "offline_access"),
            Habit::RefreshNeeds("audience", "api"),
            Habit::KeepsRefreshToken,
            Habit::ErrorStatus(403),
        ],
        oauth: r#""authorizeParams": { "audience": "api" }"#,
    },
    Service {
        name: "Keycloak",
        issuer_path: "/realms/team",
        habits: &[
            Habit::OpenIdOnly,
            Habit::SendsIss,
            Habit::PublishesResource("/mcp/"),
            Habit::RefreshNeeds("scope", "offline_access"),
        ],
        oauth: "",
    },
];
