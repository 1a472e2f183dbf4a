package sealed;

/** Goes into jars, with its text changed to tell the copies apart. */
public class First {
    public static final String COPY = "copy 0";
}
