//! The keys of a remote server's `oauth`.

use mcp_env_translate::{Part, Template};

use serde_json::Value;

use super::node::{Member, Reader, to_value};
use crate::{Grant, OAuth, Resource, TokenAuthMethod, keys};

impl Reader {
    pub(super) fn oauth(
        &mut self,
        inherited: Option<OAuth>,
        member: Member<'_, '_>,
    ) -> Option<OAuth> {
        let members = self.known_object(member.unless_null()?, keys::OAUTH)?;
        let mut oauth = inherited.unwrap_or_default();
        for member in members.iter() {
            let value = member.unless_null();
            match member.key {
                "clientId" => oauth.client_id = value.and_then(|id| self.template(id)),
                "scopes" => oauth.scopes = value.map(|list| self.scopes(list)).unwrap_or_default(),
                "callbackPort" => oauth.callback_port = value.and_then(|port| self.port(port)),
                "clientSecret" => {
                    oauth.client_secret = value.and_then(|secret| self.client_secret(secret))
                }
                "redirectUri" => {
                    oauth.redirect_uri =
                        value.and_then(|uri| self.address(uri, &["http://", "https://"]))
                }
                "clientMetadataUrl" => {
                    oauth.client_metadata_url =
                        value.and_then(|url| self.address(url, &["https://"]));
                }
                "grant" => {
                    oauth.grant = value.and_then(|grant| self.grant(grant)).unwrap_or_default()
                }
                "shared" => {
                    oauth.shared = value.and_then(|shared| self.boolean(shared)).unwrap_or_default()
                }
                "issuer" => {
                    oauth.issuer = value.and_then(|url| self.address(url, &["http://", "https://"]))
                }
                "resource" => {
                    oauth.resource =
                        value.and_then(|resource| self.resource(resource)).unwrap_or_default()
                }
                "authorizeParams" => {
                    oauth.authorize_params =
                        value.and_then(|params| self.authorize_params(params)).unwrap_or_default()
                }
                "tokenAuthMethod" => {
                    oauth.token_auth_method =
                        value.and_then(|method| self.token_auth_method(method))
                }
                _ => {}
            }
        }
        let is_given = |key| members.get(key).is_some();
        let has_secret = oauth.client_secret.is_some() || is_given("clientSecret");
        if oauth.grant == Grant::ClientCredentials && (!has_secret || oauth.client_id.is_none()) {
            self.refuse(member, "needs `clientId` and `clientSecret` for this `grant`", "add them");
        } else if has_secret && oauth.client_id.is_none() {
            self.refuse(
                member,
                "has a `clientSecret` but no `clientId`",
                "add the id that the secret belongs to",
            );
        }
        Some(oauth)
    }

    fn client_secret(&mut self, member: Member<'_, '_>) -> Option<Template> {
        let secret = self.template(member)?;
        if !is_placeholder_alone(&secret) {
            let hint = "write `${CLIENT_SECRET}`, and store the value with `mcpsync env set CLIENT_SECRET`";
            return self.invalid(
                member,
                "must be a placeholder, and never the secret itself",
                hint,
            );
        }
        Some(secret)
    }

    fn address(&mut self, member: Member<'_, '_>, schemes: &[&str]) -> Option<String> {
        let text = self.text(member)?;
        if !schemes.iter().any(|scheme| text.starts_with(scheme)) || text.contains("${") {
            let problem =
                format!("must start with {}, and hold no placeholder", schemes.join(" or "));
            self.refuse_quoting(member, &problem, &[], "write it exactly as the issuer knows it");
            return None;
        }
        Some(text.to_owned())
    }

    fn resource(&mut self, member: Member<'_, '_>) -> Option<Resource> {
        match to_value(member.node) {
            Some(Value::Bool(false)) => Some(Resource::LeftOut),
            Some(Value::String(text)) if !text.is_empty() && !text.contains("${") => {
                Some(Resource::Named(text))
            }
            _ => self.invalid(
                member,
                "must be an address with no placeholder, or `false`",
                "leave it out to send the server's own",
            ),
        }
    }

    fn authorize_params(&mut self, member: Member<'_, '_>) -> Option<Vec<(String, String)>> {
        let mut params = Vec::new();
        for param in self.object(member)?.iter() {
            let Some(value) = self.scalar_text(param) else { continue };
            if OAuth::OWN_PARAMS.contains(&param.key) {
                self.refuse(
                    param,
                    "is one of the protocol's own parameters",
                    "take it out; `oauth` has `scopes`, `resource` and `redirectUri`",
                );
            } else if param.key.contains('=') || value.contains("${") {
                self.refuse(
                    param,
                    "must be a plain name with plain text",
                    "take out the `=` or the placeholder",
                );
            } else {
                params.push((param.key.to_owned(), value.to_owned()));
            }
        }
        Some(params)
    }

    fn token_auth_method(&mut self, member: Member<'_, '_>) -> Option<TokenAuthMethod> {
        let method = TokenAuthMethod::named(self.text(member)?);
        method.or_else(|| {
            self.invalid(
                member,
                "must be `client_secret_basic` or `client_secret_post`",
                "use the one that the client was registered with",
            )
        })
    }

    fn grant(&mut self, member: Member<'_, '_>) -> Option<Grant> {
        match self.text(member)? {
            "authorization_code" => Some(Grant::AuthorizationCode),
            "client_credentials" => Some(Grant::ClientCredentials),
            _ => self.invalid(
                member,
                "must be `client_credentials`",
                "leave it out for a login in a browser",
            ),
        }
    }

    /// One string may hold several scopes with spaces between them, as OAuth itself writes them.
    fn scopes(&mut self, member: Member<'_, '_>) -> Vec<String> {
        let texts = self.texts(member);
        texts.iter().flat_map(|text| text.split_whitespace()).map(str::to_owned).collect()
    }

    fn port(&mut self, member: Member<'_, '_>) -> Option<u16> {
        let number = self.number(member)?;
        if number.fract() != 0.0 || !(1.0..=65535.0).contains(&number) {
            return self.invalid(member, "must be a port", "use a whole number from 1 to 65535");
        }
        Some(number as u16)
    }
}

/// A default would be a secret in the manifest too, unless it is empty.
fn is_placeholder_alone(template: &Template) -> bool {
    match template.parts().collect::<Vec<_>>()[..] {
        [Part::Variable(_) | Part::Input(_)] => true,
        [Part::VariableOr(_, default)] => {
            default.as_literal() == Some("") || is_placeholder_alone(default)
        }
        _ => false,
    }
}
