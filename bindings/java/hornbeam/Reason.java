package hornbeam;

/**
 * One column's part in a prediction.
 *
 * @param column the column's name
 * @param value what the row holds for it, or null
 * @param effect its SHAP value: how far it moves the margin, such as the log odds, from the mean
 */
public record Reason(String column, Object value, double effect) {}
