//! A plan to show or to carry out, whichever command asked for it.

use std::cell::Cell;

use moorage_addons::Renderer;
use moorage_core::{Address, Consent, Mode, Options, Plan, Problem};
use moorage_engine::{Journal, State, Survey};
use moorage_gcp::Google;
use moorage_rollout::Evacuation;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::{
    Result,
    admin::{self, Route},
    arguments::{Global, Variables},
    deployment::{Clouds, Deployment},
    fleet::Fleet,
    input::{Input, Subject},
    inside, interrupt,
    manifests::{Extent, Set, Standing, Stored},
    render::{self, Console, Progress},
    saved_plan::Basis,
    sparing::{Spared, Sparing},
};

pub struct Job {
    pub input: Input,
    pub deployment: Deployment,
    pub options: Options,
    /// Of a saved plan.
    basis: Option<Basis>,
    /// A kOps cluster's stored manifests, which an apply keeps in step with its input.
    pub stored: Option<Stored>,
    /// What the stored manifests become, if the input differs from them.
    pub standing: Standing,
    /// What renders a kOps cluster's addons, if its API can be reached.
    charts: Option<Renderer>,
    /// What a sweep leaves to Terraform.
    spared: Option<Spared>,
    /// Why no cluster's API is contacted, if none is.
    pub restraint: Option<Problem>,
    /// The way to the API, if the groups that go are to be drained.
    draining: Option<(Route, Global)>,
    /// The state, if it was read to find that way. A preview takes it.
    opening_state: Cell<Option<State>>,
}

pub struct Preview {
    pub is_pending: bool,
    pub basis: Basis,
    pub plan: Plan,
}

impl Job {
    pub async fn open(
        subject: Subject,
        variables: &Variables,
        options: Options,
        global: &Global,
        console: &Console,
    ) -> Result<Self> {
        let standing = match subject {
            Subject::Stored(_) => Standing::Edited,
            _ => Standing::Applied,
        };
        let (renderer, route) = (inside::renderer(global)?, Route::default());
        let (input, deployment, stored) =
            subject.open(variables, Extent::for_mode(options.mode), global, console).await?;
        let cluster = input.manifests().map(|set| set.name().to_owned());
        let stored = async {
            match (stored, cluster) {
                (None, Some(name)) => Stored::read(deployment.clone(), &name).await.map(Some),
                (stored, _) => Ok(stored),
            }
        };
        let job = Self::by_route(input, deployment.clone(), options, &route, renderer, global);
        let (stored, job) = tokio::join!(stored, job);
        Ok(Self { standing, stored: stored?, ..job? })
    }

    pub async fn new(
        input: Input,
        deployment: Deployment,
        stored: Option<Stored>,
        options: Options,
        global: &Global,
    ) -> Result<Self> {
        let (renderer, route) = (inside::renderer(global)?, Route::default());
        let job = Self::by_route(input, deployment, options, &route, renderer, global).await?;
        Ok(Self { stored, ..job })
    }

    async fn by_route(
        mut input: Input,
        deployment: Deployment,
        mut options: Options,
        route: &Route,
        renderer: Renderer,
        global: &Global,
    ) -> Result<Self> {
        let (mut charts, mut restraint) = (None, options.cloud_only.then(cloud_only_warning));
        let state = OnceCell::new();
        let cluster = input.manifests().map(|set| set.name().to_owned());
        if let Some(cluster) =
            cluster.filter(|_| options.mode == Mode::Apply && !options.cloud_only)
        {
            let is_for_addons = |target: &Address| target.as_str().starts_with("addon");
            if !options.targets.is_empty() && !options.targets.iter().any(is_for_addons) {
                options.cloud_only = true;
            } else {
                let state = state.get_or_try_init(|| deployment.read_state());
                match admin::connection_in(state, &deployment, &cluster, route, global).await? {
                    Ok(connection) => {
                        input.reach(inside::through(connection, renderer.clone(), global)?);
                        charts = Some(renderer);
                    }
                    Err(why) => {
                        (options.cloud_only, restraint) = (true, Some(inside::out_of_reach(why)));
                    }
                }
            }
        }
        if options.mode == Mode::Apply {
            input.host(&deployment, false);
        }
        let standing = Standing::Applied;
        let draining = (options.mode == Mode::Apply && !global.cloud_only)
            .then(|| (route.clone(), global.clone()));
        Ok(Self {
            input,
            deployment,
            options,
            basis: None,
            spared: None,
            stored: None,
            standing,
            charts,
            restraint,
            draining,
            opening_state: state.into_inner().into(),
        })
    }

    /// For kOps's commands. `set` is the stored manifests, less any that the command deletes.
    pub async fn of_cluster(
        stored: Stored,
        set: Set,
        options: Options,
        global: &Global,
    ) -> Result<Self> {
        Self::of_cluster_by(stored, set, options, &Route::default(), global).await
    }

    pub async fn of_cluster_by(
        stored: Stored,
        set: Set,
        options: Options,
        route: &Route,
        global: &Global,
    ) -> Result<Self> {
        let (deployment, renderer) = (stored.deployment.clone(), inside::renderer(global)?);
        let job = Self::by_route(set.into(), deployment, options, route, renderer, global).await?;
        Ok(Self { stored: Some(stored), standing: Standing::Edited, ..job })
    }

    /// For `upgrade cluster`: pins the builds that are at hand. It also has machines run them only
    /// if the plan takes in their groups.
    pub fn repinning(mut self) -> Self {
        self.input.host(&self.deployment, true);
        self
    }

    pub fn resuming(self, basis: Basis, drains: bool) -> Self {
        Self { basis: Some(basis), draining: self.draining.filter(|_| drains), ..self }
    }

    pub fn sparing(self, spared: Spared) -> Self {
        Self { spared: Some(spared), ..self }
    }

    pub fn drains(&self) -> bool {
        self.draining.is_some()
    }

    /// The plan, without a word to the user.
    pub async fn plan(&self) -> Result<Plan> {
        let state = self.deployment.read_state().await?;
        let clouds = self.clouds().await?;
        let connectors = clouds.connectors();
        Ok(self.input.engine(&connectors).survey(&state.ledger, &self.options).await?.plan)
    }

    /// Only reads, so it takes no lock.
    pub async fn preview(&self, consent: &Consent, console: &Console) -> Result<Preview> {
        self.warn_of_circumstances(console).await;
        let state = match self.opening_state.take() {
            Some(state) => state,
            None => self.deployment.read_state().await?,
        };
        console.warn(self.lack_of(&state).as_slice());
        let mut clouds = self.clouds().await?;
        clouds.kubernetes = clouds.kubernetes.for_preview();
        let connectors = clouds.connectors();
        let survey = self.input.engine(&connectors).survey(&state.ledger, &self.options);
        // Dropping the survey ends the programs that its data sources started.
        let stop = interrupt::watch()?;
        let survey = stop.run_until_cancelled(survey).await.ok_or_else(interrupt::problem)??;
        let (_, is_pending) = show(&survey, &state, consent, console);
        let plan = survey.into_plan();
        let losses = self.input.losses(&plan);
        console.warn(&[losses.warnings, losses.refusals].concat());
        console.document(render::json::plan(&plan, &plan.changes, &console.warnings()));
        Ok(Preview { is_pending, basis: Basis::of(&state, &plan), plan })
    }

    pub async fn apply(mut self, consent: &Consent, yes: bool, console: &Console) -> Result<()> {
        // It was read without the lock.
        self.opening_state.take();
        self.warn_of_circumstances(console).await;
        let stop = interrupt::watch()?;
        let operation = match self.options.mode {
            Mode::Apply => "apply",
            Mode::Destroy => "destroy",
            Mode::Sweep => "sweep",
        };
        let Deployment { store, venue, .. } = &self.deployment;
        let lock = Journal::open(store, Some(venue.realm), operation);
        let journal = stop.run_until_cancelled(lock).await.ok_or_else(interrupt::problem)??;
        let result = self.carry_out(&journal, consent, yes, &stop, console).await;
        // The work is done or not whatever becomes of the lock, which lapses by itself.
        console.warn(journal.close().await.err().as_slice());
        result
    }

    pub async fn clouds(&self) -> Result<Clouds> {
        let mut clouds = self.deployment.clouds().await?;
        clouds.charts.clone_from(&self.charts);
        let sparing = |spared| Sparing { inner: Google::new(clouds.target.clone()), spared };
        clouds.sparing = self.spared.clone().map(sparing);
        Ok(clouds)
    }

    async fn evacuation(&self, survey: &Survey<'_>) -> Result<Option<Evacuation>> {
        let (Some((route, global)), Some(set)) = (&self.draining, self.input.manifests()) else {
            return Ok(None);
        };
        let fleet = Fleet { deployment: &self.deployment, manifests: &set.manifests, global };
        fleet.evacuation(survey, route).await
    }

    async fn warn_of_circumstances(&self, console: &Console) {
        console.warn(self.restraint.as_slice());
        if let (Some(stored), Some(set), Mode::Apply) =
            (&self.stored, self.input.manifests(), self.options.mode)
        {
            console.warn(&stored.surroundings(set).await);
        }
        console.warn(self.overwritten_edits().as_slice());
    }

    /// "No changes" would otherwise pass for "it is gone", with a wrong `--state` or workspace.
    fn lack_of(&self, state: &State) -> Option<Problem> {
        let was_stored = self.standing == Standing::Edited;
        (self.options.mode == Mode::Destroy && state.serial == 0 && !was_stored).then(|| {
            let store = &self.deployment.store;
            Problem::new(format!("there is no state at {store}, so nothing is known to be ours"))
                .hint("check --state and the workspace; `adopt --owner` rebuilds a lost state")
        })
    }

    fn overwritten_edits(&self) -> Option<Problem> {
        let is_from_files = self.options.mode == Mode::Apply && self.standing == Standing::Applied;
        self.stored.as_ref().filter(|_| is_from_files)?.edits_lost_to(self.input.manifests()?)
    }

    async fn carry_out(
        &mut self,
        journal: &Journal,
        consent: &Consent,
        yes: bool,
        stop: &CancellationToken,
        console: &Console,
    ) -> Result<()> {
        self.basis.iter().try_for_each(|basis| basis.resume(&mut journal.state()))?;
        let state = journal.state().clone();
        console.warn(self.lack_of(&state).as_slice());
        if let Some(stored) = &mut self.stored {
            // They were read before the lock was taken, and another run may have ended since.
            stored.confirm().await?;
        }
        let clouds = self.clouds().await?;
        let connectors = clouds.connectors();
        let survey = self.input.engine(&connectors).survey(&state.ledger, &self.options);
        let survey = stop.run_until_cancelled(survey).await.ok_or_else(interrupt::problem)??;
        let plan = &survey.plan;
        self.basis.iter().try_for_each(|basis| basis.check_plan(&state, plan))?;

        let (shown, is_pending) = show(&survey, &state, consent, console);
        let losses = self.input.losses(plan);
        console.warn(&losses.warnings);
        console.document(render::json::plan(plan, &[], &console.warnings()));
        if !losses.refusals.is_empty() {
            return Err(losses.refusals);
        }
        let approved = plan.approve(consent)?;
        let evacuation = stop.run_until_cancelled(self.evacuation(&survey)).await;
        let evacuation = evacuation.ok_or_else(interrupt::problem)??;
        let asks = !yes && (is_pending || self.overwritten_edits().is_some());
        if asks {
            stop.run_until_cancelled(console.confirm(&shown))
                .await
                .ok_or_else(interrupt::problem)??;
        }

        // Before the first write, so that after a kill `update cluster` finishes this run's work.
        let mut cluster = self.stored.as_mut().zip(self.input.manifests());
        if let (Some((stored, set)), Mode::Apply) = (&mut cluster, self.options.mode) {
            stored.save(set, self.standing).await?;
        }
        let progress = Progress::start();
        let outcome = {
            let show = |event| progress.show(event);
            let evacuator = evacuation.as_ref().map(|it| it.evacuator(journal, &show));
            let evacuator = evacuator.as_ref().map(|it| it as _);
            survey.execute_evacuating(approved, journal, &show, stop, evacuator).await
        };
        let elapsed = progress.finish();
        let State { outputs, ledger, .. } = journal.state().clone();
        let warnings = [console.warnings(), outcome.warnings.clone()].concat();
        let mut document = render::json::outcome(plan, &outcome, &warnings);
        document["outputs"] = render::json::outputs(&outputs, false);
        console.document(document);
        console.say(&render::plan::outcome(plan, &outcome, elapsed));
        if !outcome.errors.is_empty() {
            return Err(outcome.errors);
        }
        if let Some((stored, set)) = cluster.filter(|_| yes || asks) {
            if ledger.records.is_empty() {
                // The machines of a rolling update that was never finished have gone too.
                moorage_rollout::Record::default().write(&self.deployment.store).await?;
            }
            stored.wind_up(set, self.options.mode, &ledger, console).await?;
        }
        if !outputs.is_empty() {
            console.say(&format!("\n{}", render::plan::outputs(&outputs, false)));
        }
        let has_api = |state: &State| moorage_kops::api_url(state).is_some();
        if let Some(set) = self.input.manifests()
            && !has_api(&state)
            && has_api(&journal.state())
            && let Some(steps) = admin::next_steps(set.name(), &self.deployment.venue)
        {
            console.inform(&steps);
        }
        Ok(())
    }
}

pub fn cloud_only_warning() -> Problem {
    Problem::new(
        "--cloud-only: no cluster's API is contacted, and objects inside clusters are left alone",
    )
}

/// Returns the plan as printed, and whether it has anything to do.
fn show(survey: &Survey, state: &State, consent: &Consent, console: &Console) -> (String, bool) {
    console.warn(&survey.evaluation.warnings);
    let outputs = survey.changed_outputs(&state.outputs);
    let shown = render::plan::plan(&survey.plan, &outputs, consent);
    console.say(&shown);
    (shown, !(survey.plan.changes.is_empty() && outputs.is_empty()))
}
