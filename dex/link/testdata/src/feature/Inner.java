package feature;

public class Inner extends app.Base {}
